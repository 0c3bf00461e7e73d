/** Whom the standing requests wait for. Holding back, deadlocks and `list_waits` all go by these links. */

import { groupBy, type Instant, LIMITS, laterOf } from '@agent-mail/protocol';
import { and, eq, getTableColumns, gt, type SQL, sql } from 'drizzle-orm';
import { select } from '../../db/query.ts';
import type { Session } from '../../db/session.ts';
import { isAnyOf, texts } from '../../db/sql.ts';
import { mapGivingWay } from '../../give-way.ts';
import { agentOf, partyOf, withEnclosing } from '../party.ts';
import { timeOrNow } from '../queries.ts';
import { type RequestRow, type ReservationRow, requests } from '../tables.ts';
import { type Blocked, findBlockers } from './blockers.ts';
import { Graph, type Link } from './graph.ts';
import { isStanding } from './requests.ts';

/** Each step from one agent to the next takes two queries, which may run under the project's lock. */
const MOST_STEPS = 5;
/** Each can list a thousand blockers, and the embedded engine answers nobody while a query runs. */
const REQUESTS_IN_QUERY = 100;

/** It leads from one party to another; see `party.ts`. */
export interface WaitLink extends Link {
  /** The agents of `from` and `to`. */
  waiter: string;
  holder: string;
  request: RequestRow;
  since: Instant;
  /** What `to` holds that is in the way. */
  held: ReservationRow[];
  /** The unfinished dependencies that `to` works on. */
  taskIds: number[];
  /** Whether only `to` itself can end it. A turn runs out. */
  isFirm: boolean;
}

function linksOf({ request, blockers }: Blocked): WaitLink[] {
  const base = { waiter: request.agent_name, request, held: [], taskIds: [], isFirm: true };
  const sinceOf = (times: Instant[]) => laterOf(request.created_ts, times.sort()[0] ?? '');
  const holders = [...groupBy(blockers, ({ agent_name, run }) => partyOf(agent_name, run))].map(([to, held]) => ({
    ...base,
    to,
    held,
    since: sinceOf(held.map(({ created_ts }) => created_ts)),
  }));
  const workers = [...groupBy(request.dependencies ?? [], ({ owner }) => owner)].map(([to, some]) => ({
    ...base,
    to,
    taskIds: some.map(({ id }) => id),
    since: laterOf(request.created_ts, request.dependencies_ts ?? ''),
  }));
  const ahead =
    request.behind === null ? [] : [{ ...base, to: request.behind, since: request.created_ts, isFirm: false }];
  return withEnclosing(request.agent_name, request.run).flatMap((from) =>
    [...holders, ...workers, ...ahead].map((link) => ({ ...link, from, holder: agentOf(link.to) })),
  );
}

/** The links of which deadlocks are made. A claim that names no task may be met by any other, so it has none. */
export const deadlockGraph = (links: WaitLink[]) =>
  new Graph(links.filter(({ isFirm, request }) => isFirm && !request.any_task));

async function selectStanding(session: Session, projectId: number, now?: Instant, only?: SQL) {
  const standing: RequestRow[] = [];
  let readAt: Instant | undefined;
  for (let hasMore = true; hasMore && standing.length < LIMITS.requestsRead; ) {
    const isNext = gt(requests.id, standing.at(-1)?.id ?? 0);
    const rows = await session.query(
      select({ ...getTableColumns(requests), now: sql<Instant>`${timeOrNow(now)}` })
        .from(requests)
        .where(and(eq(requests.project_id, projectId), isStanding(now), only, isNext))
        .orderBy(requests.id)
        .limit(REQUESTS_IN_QUERY),
    );
    standing.push(...rows.map(({ now: _now, ...row }) => row));
    readAt = rows[0]?.now ?? readAt;
    hasMore = rows.length === REQUESTS_IN_QUERY;
  }
  return { standing, now: readAt };
}

async function loadLinksOf(session: Session, some: RequestRow[], now?: Instant): Promise<WaitLink[]> {
  return (await mapGivingWay(await findBlockers(session, some, now), linksOf)).flat();
}

/** All the standing requests of a project. `now` is the time at which they were read, if there are any. */
export async function loadAllWaits(session: Session, projectId: number, at?: Instant) {
  const { standing, now } = await selectStanding(session, projectId, at);
  return { standing, now, links: await loadLinksOf(session, standing, at) };
}

/** At least the links of every cycle that one of these requests lies on. */
export function loadLinksAround(session: Session, projectId: number, some: Blocked[], now: Instant) {
  // A cycle comes back to its request by way of a holder. Most holders wait for nothing, so little more is read.
  const holders = some.flatMap(linksOf).map(({ holder }) => holder);
  return loadLinksFrom(session, projectId, holders, now);
}

/** At least the links that lead on from these agents, however far. Most end after a step, so the rest is not read. */
export async function loadLinksFrom(
  session: Session,
  projectId: number,
  agentNames: string[],
  now?: Instant,
): Promise<WaitLink[]> {
  const seen = new Set(agentNames);
  let links: WaitLink[] = [];
  for (let step = 0, next = [...seen]; next.length > 0; step++) {
    if (step === MOST_STEPS) return (await loadAllWaits(session, projectId, now)).links;
    const { standing } = await selectStanding(session, projectId, now, isAnyOf(requests.agent_name, texts(next)));
    const found = await loadLinksOf(session, standing, now);
    links = links.concat(found);
    next = [...new Set(found.map(({ holder }) => holder))].filter((name) => !seen.has(name));
    for (const name of next) seen.add(name);
  }
  return links;
}
