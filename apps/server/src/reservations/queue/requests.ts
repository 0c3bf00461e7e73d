/**
 * The queue is a table of refused requests for files, a lock or a task, in the order of their ids. A request is stored
 * when its call waits or sets `notify`, and is then in one of these states:
 *
 * - Open: a call is waiting. Only an open request gets a turn or holds others back; see `keepers.ts`.
 * - Left: the call has ended. The row keeps the place for two minutes, in case the call is repeated.
 * - Left with `notify`: it stays for a day, and its agent gets mail when it could be met.
 *
 * A request never holds anything. `review.ts` decides whose turn it is, and the waiter's own call takes the grant.
 */

import { type Pattern, patternKey } from '@agent-mail/paths';
import {
  addSeconds,
  earlierOf,
  type Instant,
  LIMITS,
  quote,
  secondsBetween,
  someOf,
  type Waited,
} from '@agent-mail/protocol';
import { and, eq, getTableColumns, type SQL, sql } from 'drizzle-orm';
import { prepare, selectAll } from '../../db/query.ts';
import type { Session } from '../../db/session.ts';
import { equalsAsRange, insertRows, integers, isAnyOf, PLANNED_APART } from '../../db/sql.ts';
import { digest } from '../../digest.ts';
import type { ProjectRead, ProjectWrite } from '../../events/project-write.ts';
import { namesOf } from '../../projects/place.ts';
import { patternOf, type ReservationRequest } from '../conflicts.ts';
import { anchorValues, nearAnchors, timeOrNow } from '../queries.ts';
import { type RequestRow, type ReservationRow, requests } from '../tables.ts';

/** An agent needs a moment to repeat a wait that has run out, and still counts as waiting meanwhile. */
export const BETWEEN_CALLS_SECONDS = 15;

export const isOpen = ({ waiting_until }: RequestRow, now: Instant) => waiting_until !== null && waiting_until > now;

export const hasTurn = (row: RequestRow, now: Instant) => isOpen(row, now) && (row.turn_until ?? '') > now;

/** When a wait stops holding others back, if it has begun to. */
export const holdingEnd = ({ holding_since }: RequestRow) =>
  holding_since && addSeconds(holding_since, LIMITS.holdBackSeconds);

/** Whether the agent is to be taken as waiting. A row that only keeps a place does not count. */
export function isStanding(now: Instant | undefined): SQL {
  const time = timeOrNow(now);
  return sql`(waiting_until > ${time} or notify and expires_ts > ${time}
    or left_ts > ${time} - make_interval(secs => ${BETWEEN_CALLS_SECONDS}))`;
}

export const textsOf = ({ patterns }: ReservationRequest) => [
  ...new Set(patterns.flatMap(namesOf<Pattern>).map(({ text }) => text)),
];

/** The same for every repeat of a request, however it spells and orders its paths. */
export function keyOf(request: ReservationRequest): string {
  if (request.taskId !== undefined) return digest({ task: request.taskId });
  const keys = textsOf(request).map(patternKey).sort();
  return digest(request.lock ? { lock: keys, run: request.lock.run ?? null } : keys);
}

export function requestOf({ agent_name, patterns, exclusive, lock, run }: RequestRow): ReservationRequest {
  const asked = { agentName: agent_name, patterns: patterns.map(patternOf), exclusive };
  return lock === null ? asked : { ...asked, lock: { name: lock, run: run ?? undefined } };
}

/** One of a request's patterns in the form of a reservation, for the answers that have that form. */
export function asReservation(request: RequestRow, text: string): ReservationRow {
  const { id, project_id, agent_name, anchor, exclusive, lock, run, task_id, created_ts, expires_ts } = request;
  return {
    id,
    project_id,
    agent_name,
    path_pattern: text,
    requested_pattern: lock ?? text,
    anchor,
    alternatives: 1,
    exclusive,
    ever_exclusive: false,
    reason: 'is waiting for it',
    task_id,
    created_ts,
    expires_ts,
    released_ts: null,
    note: null,
    commit: null,
    branch: null,
    also_covers: null,
    automatic: false,
    is_lock: lock !== null,
    run,
  };
}

/** What is asked for, in a sentence. */
export function describeRequest({ lock, task_id, patterns }: RequestRow, show = quote): string {
  if (lock !== null) return `the lock ${show(lock)}`;
  if (task_id !== null) return `task ${task_id}`;
  return someOf(patterns, 3, show);
}

/** For a request that ends now. One that only kept its place was waited for until its last call ended. */
export function waitedFor(row: RequestRow, now: Instant): Waited {
  const { created_ts, expires_ts, notify, lock, task_id, patterns } = row;
  const end = earlierOf(now, notify ? expires_ts : addSeconds(expires_ts, -LIMITS.keptPlaceSeconds));
  return {
    since_ts: created_ts,
    seconds: secondsBetween(created_ts, end),
    ...(lock === null ? { paths: patterns.slice(0, LIMITS.waitedPaths) } : { lock }),
    ...(task_id !== null && { task_id }),
  };
}

export const byPlace = (a: RequestRow, b: RequestRow) => a.id - b.id;

// The order holds the planner to the primary key.
const ofAgent = prepare<RequestRow>(sql`
  select * from ${requests}
  where project_id = ${sql.placeholder('projectId')}
    and ${equalsAsRange(sql`agent_name`, sql`${sql.placeholder('agentName')}`)}
  order by agent_name, key`);

export async function selectRequestsOf(session: Session, projectId: number, agentName: string): Promise<RequestRow[]> {
  return (await session.query(ofAgent({ projectId, agentName }))).sort(byPlace);
}

/** The project's requests that meet the condition, oldest first. */
export function selectRequests(tx: ProjectWrite, condition?: SQL, limit: number = LIMITS.requestsRead) {
  const matching = selectAll()
    .from(requests)
    .where(and(eq(requests.project_id, tx.projectId), condition));
  return tx.query(matching.orderBy(requests.id).limit(limit));
}

/**
 * The requests whose look for deadlocks is due first, and those after them for as long as they have at most
 * `mostBlockers` stored between them.
 */
export async function selectNextToCheck(tx: ProjectWrite, most: number, mostBlockers: number): Promise<RequestRow[]> {
  const rows = await tx.query<{ id: number }>(sql`
    select id from (
      select id, sum(cardinality(overlapping_ids)) over (
        order by deadlock_check_ts, id rows between unbounded preceding and 1 preceding) as blockers_before
      from ${requests} where project_id = ${tx.projectId} order by deadlock_check_ts, id limit ${most}) next
    where coalesce(blockers_before, 0) < ${mostBlockers}`);
  return selectRequests(tx, isAnyOf(requests.id, integers(rows.map(({ id }) => id))));
}

/** The requests that meet the condition and could overlap some anchors; see `nearAnchors`. */
function near(condition: SQL): SQL {
  return nearAnchors(
    (anchorMatches) => sql`
      select * from ${requests} where project_id = ${sql.placeholder('projectId')} and ${anchorMatches} and ${condition}
      order by anchor ${PLANNED_APART}`,
    equalsAsRange(sql`anchor`, sql`wanted`),
  );
}

const IS_OPEN = sql`waiting_until > ${sql.placeholder('now')}`;
const anyOpenNear = prepare(sql`select 1 as found from (${near(IS_OPEN)}) open limit 1`);
const keepingNear = prepare<RequestRow>(near(sql`${IS_OPEN} and num_nonnulls(turn_until, holding_since) > 0`));
const waitsNear = prepare<Pick<RequestRow, 'id' | 'agent_name' | 'patterns' | 'exclusive' | 'lock' | 'run'>>(sql`
  select id, agent_name, patterns, exclusive, lock, run
  from (${near(sql`(waiting_until > statement_timestamp()
    or left_ts > statement_timestamp() - make_interval(secs => ${LIMITS.keptPlaceSeconds}))`)}) waits
  where id < ${sql.placeholder('before')} order by id limit ${sql.raw(String(LIMITS.requestsRead))}`);

export async function isAnyWaitOpenNear(tx: ProjectWrite, anchors: string[]): Promise<boolean> {
  return (await tx.query(anyOpenNear({ projectId: tx.projectId, now: tx.now, ...anchorValues(anchors) }))).length > 0;
}

/** The open waits near the anchors that have been given a turn or have begun to hold back. */
export function selectKeepingNear(tx: ProjectRead, anchors: string[]): Promise<RequestRow[]> {
  return tx.query(keepingNear({ projectId: tx.projectId, now: tx.now, ...anchorValues(anchors) }));
}

/** The waits near the anchors that are open or keep their place, oldest first. */
export function selectWaitsNear(session: Session, projectId: number, anchors: string[], before: number) {
  return session.query(waitsNear({ projectId, before, ...anchorValues(anchors) }));
}

const overwrite = Object.values(getTableColumns(requests)).map(({ name }) => `"${name}" = excluded."${name}"`);
const upsert = prepare(sql`
  ${insertRows(requests, sql.placeholder('rows'))}
  on conflict (project_id, agent_name, key) do update set ${sql.raw(overwrite.join(', '))}`);

export function saveRequests(tx: ProjectWrite, rows: RequestRow[]): void {
  if (rows.length > 0) tx.queue(upsert({ rows }));
}
