import { anchorPrefixes } from '@agent-mail/paths';
import { AgentMailError, type Instant, type Reservation } from '@agent-mail/protocol';
import { and, gt, isNull, type SQL, sql } from 'drizzle-orm';
import { prepare, select } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { equalsAsRange, integers, isAnyOf, type Param, PLANNED_APART, texts } from '../db/sql.ts';
import { queryWithoutSorting } from '../db/without-sorting.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type ReservationRow, reservations } from './tables.ts';

const FEW_ANCHORS = 20;
/** Past this many anchors it is quicker to read all of a project's rows than to look each up. */
const MOST_ANCHORS = 2000;
/** Each folder above an anchor is looked up too. Past this many, the anchors are cut to fewer folders. */
const MOST_PREFIXES = 3000;
const DEEPEST_FOLDER = 16;

/** A write passes the one time at which it holds the lock. A read passes none, and goes by the database's clock. */
export const timeOrNow = (now: Param<Instant | undefined>): SQL =>
  sql`coalesce(${now ?? null}::timestamptz, statement_timestamp())`;

/** A reservation's pattern, or a lock's name. */
export const nameOfHeld = (row: ReservationRow) => (row.is_lock ? row.requested_pattern : row.path_pattern);

export function presentReservation(row: ReservationRow): Reservation {
  return {
    id: row.id,
    agent_name: row.agent_name,
    path_pattern: nameOfHeld(row),
    requested_pattern: row.requested_pattern,
    ...(row.also_covers && { also_covers: row.also_covers }),
    exclusive: row.exclusive,
    reason: row.reason,
    task_id: row.task_id,
    created_ts: row.created_ts,
    expires_ts: row.expires_ts,
    released_ts: row.released_ts,
  };
}

/**
 * The values of a query from `nearAnchors`. An anchor is a pattern's leading literal folders, and two patterns can
 * overlap only if one's anchor starts with the other's. `tops` are the anchors that lie under no other of these, and
 * `prefixes` are the tops with all the folders above them.
 */
export function anchorValues(anchors: string[]): { tops: string[]; prefixes: string[] } {
  const ways = (anchors.length > MOST_ANCHORS ? [''] : anchors).map(anchorPrefixes);
  // A shorter anchor finds more rows, and so is always safe.
  for (let depth = DEEPEST_FOLDER; ; depth >>= 1) {
    const cut = ways.map((way) => way.slice(0, depth + 1));
    const asked = new Set(cut.map((way) => way.at(-1)));
    const waysToTops = cut.filter((way) => !way.slice(0, -1).some((above) => asked.has(above)));
    const prefixes = [...new Set(waysToTops.flat())];
    if (prefixes.length <= MOST_PREFIXES) return { tops: prefixes.filter((prefix) => asked.has(prefix)), prefixes };
  }
}

/**
 * A query for the reservations whose anchor is one of the `prefixes` or lies under one of the `tops`: all that could
 * overlap. `lookUp` is run for each of those values, which its condition calls `wanted`.
 */
export function nearAnchors(lookUp: (anchorMatches: SQL) => SQL, isWanted = sql`anchor = wanted`): SQL {
  // An anchor has at most 200 characters, so 201 of the highest character sort after all that extend it.
  const isUnderWanted = sql`anchor > wanted and anchor < wanted || repeat(chr(1114111), 201)`;
  return sql`
    select found.* from unnest(${texts(sql.placeholder('prefixes'))}) wanted, lateral (${lookUp(isWanted)}) found
    union all select found.* from unnest(${texts(sql.placeholder('tops'))}) wanted, lateral (${lookUp(isUnderWanted)}) found`;
}

// In both queries the expiry is tested outside the subquery, so that the planner cannot choose the index of expiries,
// which holds every project's reservations.

const LIVE_NEAR = nearAnchors(
  // The order holds the planner to the anchors' index, even if it plans while the table is still empty.
  (anchorMatches) => sql`
      select * from (
        select * from ${reservations}
        where project_id = ${sql.placeholder('projectId')} and released_ts is null and ${anchorMatches}
        order by anchor ${PLANNED_APART}
      ) unreleased where expires_ts > ${timeOrNow(sql.placeholder('now'))} and is_lock = ${sql.placeholder('isLock')}`,
  equalsAsRange(sql`anchor`, sql`wanted`),
);
const liveNear = prepare<ReservationRow>(LIVE_NEAR);
// Its text differs, so that it has a plan of its own.
const liveNearMany = prepare<ReservationRow>(sql`${LIVE_NEAR} /* many */`);

const heldBy = prepare<ReservationRow>(sql`
  select * from (
    select * from ${reservations}
    where project_id = ${sql.placeholder('projectId')} and agent_name = ${sql.placeholder('agentName')}
      and released_ts is null ${PLANNED_APART}
  ) unreleased where expires_ts > ${timeOrNow(sql.placeholder('now'))} and not is_lock order by id`);

export const areManyAnchors = (anchors: string[]) => anchors.length > FEW_ANCHORS;

/**
 * The live reservations that could overlap patterns with these anchors: those of files, or else the locks.
 * For many anchors, the session must be in a transaction.
 */
export async function selectLiveThatMayOverlap(
  session: Session,
  projectId: number,
  anchors: string[],
  now?: Instant,
  isLock = false,
) {
  const values = { projectId, now: now ?? null, isLock, ...anchorValues(anchors) };
  return areManyAnchors(anchors) ? queryWithoutSorting(session, liveNearMany(values)) : session.query(liveNear(values));
}

/** An agent's reservations of files. */
export function selectHeldBy(session: Session, projectId: number, agentName: string, now?: Instant) {
  return session.query(heldBy({ projectId, agentName, now: now ?? null }));
}

/** For the replay of a call that said these were held: it must not say so again once any has ended or become shared. */
export async function checkStillHeld(tx: ProjectWrite, told: Pick<Reservation, 'id' | 'exclusive'>[]): Promise<void> {
  const ids = integers(told.map(({ id }) => id));
  const live = await tx.query(
    select({ id: reservations.id, exclusive: reservations.exclusive })
      .from(reservations)
      .where(and(isAnyOf(reservations.id, ids), isNull(reservations.released_ts), gt(reservations.expires_ts, tx.now))),
  );
  const modes = new Map(live.map(({ id, exclusive }) => [id, exclusive]));
  if (told.every(({ id, exclusive }) => modes.has(id) && (modes.get(id) || !exclusive))) return;
  throw new AgentMailError(
    'lease_expired',
    'A reservation of the first call with this idempotency key has ended. Reserve again with a new key.',
  );
}
