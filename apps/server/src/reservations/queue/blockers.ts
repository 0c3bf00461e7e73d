/**
 * Finds the reservations in the way of stored requests. Comparing patterns is costly, so a request is compared with a
 * reservation only once: it keeps the ids that overlap, and the id up to which it has looked. A grant therefore need
 * not touch the queue, and a search that runs out of time goes on later from where it stopped.
 */

import { AnchorIndex, setOfPatterns } from '@agent-mail/paths';
import { type Instant, LIMITS } from '@agent-mail/protocol';
import { eq } from 'drizzle-orm';
import { update } from '../../db/query.ts';
import type { Session } from '../../db/session.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { mapGivingWay } from '../../give-way.ts';
import { type Clash, excludes, type HeldRow, heldTexts, listsAll, patternOf } from '../conflicts.ts';
import { selectLiveThatMayOverlap } from '../queries.ts';
import { type RequestRow, type ReservationRow, requests } from '../tables.ts';
import { requestOf } from './requests.ts';

/** For all the requests that one call looks at on behalf of others. */
export const SHARED_BUDGET_MS = 100;

export interface Blocked {
  /** With `overlapping_ids` and `compared_through` brought up to date. */
  request: RequestRow;
  blockers: ReservationRow[];
  /** False if there may be more blockers. */
  isComplete: boolean;
}

const anchorsOfRequest = ({ patterns }: RequestRow) => [...new Set(patterns.map((text) => patternOf(text).anchor))];

function compare(request: RequestRow, known: ReservationRow[], fresh: ReservationRow[], deadline: number): Blocked {
  const asked = requestOf(request);
  const wanted = setOfPatterns(asked.patterns);
  const overlapping = [...known];
  // Decided afresh each time, since a reservation can change its mode and its holder.
  const blockers = known.filter((row) => excludes(asked, row));
  let compared = 0;
  for (const row of fresh) {
    if (performance.now() > deadline || blockers.length >= LIMITS.blockers) break;
    compared += 1;
    if (!heldTexts(row).some((text) => wanted.overlaps(patternOf(text)))) continue;
    overlapping.push(row);
    if (excludes(asked, row)) blockers.push(row);
  }
  return {
    request: {
      ...request,
      overlapping_ids: overlapping.map(({ id }) => id),
      compared_through: fresh[compared - 1]?.id ?? request.compared_through,
    },
    blockers,
    isComplete: compared === fresh.length,
  };
}

/** Spares a request the comparisons that its refusal has just made, with all of `live` that could be in its way. */
export function withComparisons(request: RequestRow, live: HeldRow[], clashes: Clash[]): RequestRow {
  if (request.compared_through > 0 || !listsAll(clashes)) return request;
  const asked = requestOf(request);
  const inWay = new Set(clashes.flatMap(({ holders }) => holders.map(({ row }) => row.id)));
  const own = live.filter(({ nested }) => !nested).sort((a, b) => a.id - b.id);
  const undecided = own.filter((row) => inWay.has(row.id) || !excludes(asked, row));
  const found = compare(request, [], undecided, performance.now() + SHARED_BUDGET_MS);
  return found.isComplete ? { ...found.request, compared_through: own.at(-1)?.id ?? 0 } : found.request;
}

async function selectLiveFor(session: Session, some: RequestRow[], isLock: boolean, now?: Instant) {
  const [first] = some;
  const anchors = some.filter(({ lock }) => (lock !== null) === isLock).flatMap(anchorsOfRequest);
  if (!first || anchors.length === 0) return [];
  return selectLiveThatMayOverlap(session, first.project_id, [...new Set(anchors)], now, isLock);
}

/** The requests are of one project, and the answers come in their order of places. */
export async function findBlockers(session: Session, some: RequestRow[], now?: Instant): Promise<Blocked[]> {
  const live = (await Promise.all([false, true].map((isLock) => selectLiveFor(session, some, isLock, now)))).flat();
  const byId = new Map(live.map((row) => [row.id, row]));
  const index = new AnchorIndex(live.map((row) => [row.anchor, row]));
  const newest = live.reduce((most, { id }) => Math.max(most, id), 0);
  const freshFor = (request: RequestRow) =>
    request.compared_through >= newest
      ? []
      : [...new Set(anchorsOfRequest(request).flatMap((anchor) => index.candidates(anchor)))]
          .filter(({ id, is_lock }) => id > request.compared_through && is_lock === (request.lock !== null))
          .sort((a, b) => a.id - b.id);

  // Small requests go first, so that a costly one uses up nobody's time but its own.
  const smallFirst = some.toSorted((a, b) => a.patterns.length - b.patterns.length || a.id - b.id);
  let spentMs = 0;
  const blocked = await mapGivingWay(smallFirst, (request) => {
    const start = performance.now();
    const known = request.overlapping_ids.flatMap((id) => byId.get(id) ?? []);
    const found = compare(request, known, freshFor(request), start + SHARED_BUDGET_MS - spentMs);
    spentMs += performance.now() - start;
    return found;
  });
  return blocked.sort((a, b) => a.request.id - b.request.id);
}

/** For the rare reservation that comes to cover other names while it keeps its id. */
export function forgetComparisons(tx: ProjectWrite): void {
  tx.queue(
    update(requests)
      .set({ overlapping_ids: [], compared_through: 0, due_ts: tx.now })
      .where(eq(requests.project_id, tx.projectId)),
  );
}
