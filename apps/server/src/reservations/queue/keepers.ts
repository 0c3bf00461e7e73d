/**
 * When free files are kept from a request, for the sake of an open wait. There are two cases:
 *
 * - The wait has its turn, which keeps its files from everyone else for two seconds.
 * - The wait holds back later requests, since all that blocks it was granted after it queued. It does not while a
 *   blocker is stale or waits for a person, and never those for whom its party waits: that would be a deadlock.
 */

import { AnchorIndex, type Pattern, setOfPatterns } from '@agent-mail/paths';
import type { Instant } from '@agent-mail/protocol';
import { findAgents } from '../../agents/queries.ts';
import type { ProjectRead } from '../../events/project-write.ts';
import { namesOf } from '../../projects/place.ts';
import {
  anchorsOf,
  type Clash,
  clashesWith,
  excludes,
  type HeldRow,
  patternOf,
  type ReservationRequest,
} from '../conflicts.ts';
import { partyOf, withEnclosing } from '../party.ts';
import type { RequestRow } from '../tables.ts';
import { type Blocked, findBlockers, SHARED_BUDGET_MS } from './blockers.ts';
import { Graph } from './graph.ts';
import { asReservation, byPlace, hasTurn, holdingEnd, selectKeepingNear } from './requests.ts';
import { loadLinksFrom, type WaitLink } from './wait-links.ts';

/** Whether nothing but later grants is in the request's way. Requests and reservations share one sequence of ids. */
export const isOvertaken = ({ request, blockers, isComplete }: Blocked) =>
  isComplete && !request.held_elsewhere && blockers.every(({ id }) => id > request.id);

async function thoseThatHoldBack(tx: ProjectRead, begun: RequestRow[]): Promise<RequestRow[]> {
  const overtaken = (await findBlockers(tx, begun, tx.now)).filter(isOvertaken);
  const names = new Set(overtaken.flatMap(({ blockers }) => blockers.map(({ agent_name }) => agent_name)));
  const holders = names.size > 0 ? await findAgents(tx, tx.projectId, [...names]) : [];
  const away = new Set(holders.filter((one) => one.stale_announced || one.state === 'hil').map(({ name }) => name));
  return overtaken
    .filter(({ blockers }) => !blockers.some(({ agent_name }) => away.has(agent_name)))
    .map(({ request }) => request);
}

/** The waits that keep some files, as they stand at one time. */
export class Keepers {
  readonly #now: Instant;
  readonly #holding: Set<number>;
  readonly #turns: Set<number>;
  readonly #index: AnchorIndex<RequestRow>;
  readonly #waits: Graph<WaitLink>;
  readonly #awaited = new Map<string, Map<string, WaitLink>>();
  readonly #deadline = performance.now() + SHARED_BUDGET_MS * 5;

  private constructor(now: Instant, rows: RequestRow[], holding: RequestRow[], links: WaitLink[]) {
    this.#now = now;
    this.#holding = new Set(holding.map(({ id }) => id));
    this.#turns = new Set(rows.filter((row) => hasTurn(row, now)).map(({ id }) => id));
    this.#index = new AnchorIndex(rows.map((row) => [row.anchor, row]));
    this.#waits = new Graph(links);
  }

  /** Those near the anchors. `candidates` are the further waits that this write may give a turn. */
  static async load(tx: ProjectRead, anchors: string[], candidates: RequestRow[] = []): Promise<Keepers> {
    const stored = await selectKeepingNear(tx, anchors);
    const begun = stored.filter((row) => !hasTurn(row, tx.now) && (holdingEnd(row) ?? '') > tx.now);
    const holding = await thoseThatHoldBack(tx, begun);
    const names = holding.map(({ agent_name }) => agent_name);
    const links = await loadLinksFrom(tx, tx.projectId, names, tx.now);
    const rows = new Map([...stored, ...candidates].map((row) => [row.id, row]));
    return new Keepers(tx.now, [...rows.values()].sort(byPlace), holding, links);
  }

  noteTurn({ id }: RequestRow): void {
    this.#turns.add(id);
  }

  #waitsFor({ agent_name, run }: RequestRow, { agentName, lock }: ReservationRequest): boolean {
    const waiter = partyOf(agent_name, run);
    const awaited = this.#awaited.get(waiter) ?? this.#waits.reachedFrom(waiter);
    this.#awaited.set(waiter, awaited);
    return withEnclosing(agentName, lock?.run).some((party) => awaited.has(party));
  }

  /** A wait that keeps some of the request's files from it. `place` is the request's id, if it is in the queue. */
  inWayOf(request: ReservationRequest, place = Number.POSITIVE_INFINITY): RequestRow | undefined {
    const wanted = setOfPatterns(request.patterns.flatMap(namesOf<Pattern>));
    const isInWay = (keeper: RequestRow) => {
      const hasItsTurn = this.#turns.has(keeper.id);
      return (
        (hasItsTurn || (this.#holding.has(keeper.id) && keeper.id < place)) &&
        excludes(request, { ...keeper, is_lock: keeper.lock !== null }) &&
        // Out of time, a wait is passed over. That costs it its place, and nobody a file.
        keeper.patterns.some((text) => performance.now() < this.#deadline && wanted.overlaps(patternOf(text))) &&
        (hasItsTurn || !this.#waitsFor(keeper, request))
      );
    };
    for (const anchor of new Set(anchorsOf(request.patterns))) {
      const keeper = this.#index.candidates(anchor).find(isInWay);
      if (keeper) return keeper;
    }
    return undefined;
  }

  /** The wait that is in the request's way, in the form of reservations, as a refusal lists it. */
  async clashesOf(request: ReservationRequest, place?: number): Promise<Clash[]> {
    const keeper = this.inWayOf(request, place);
    return keeper ? clashesWith(request, this.#asHeld(keeper)) : [];
  }

  #asHeld(keeper: RequestRow): HeldRow[] {
    const end = hasTurn(keeper, this.#now) ? keeper.turn_until : holdingEnd(keeper);
    return keeper.patterns.map((text) => ({
      ...asReservation(keeper, text),
      expires_ts: end ?? this.#now,
      waiting: true,
    }));
  }
}
