import { anchorPrefixes } from '@agent-mail/paths';
import { AgentMailError, type Instant, type Reservation } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';
import { integers, pinned, texts } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type ReservationRow, reservations } from './tables.ts';

/** Past this many anchors it is quicker to read all of a project's rows than to look each up. */
const MOST_ANCHORS = 2000;

/** Reads go by the database's clock; a write passes the one time at which it holds the lock. */
export const timeOr = (now?: Instant): SQL => (now ? sql`${now}::timestamptz` : sql`statement_timestamp()`);

export function presentReservation(row: ReservationRow): Reservation {
  return {
    id: row.id,
    agent_name: row.agent_name,
    path_pattern: row.path_pattern,
    requested_pattern: row.requested_pattern,
    exclusive: row.exclusive,
    reason: row.reason,
    task_id: row.task_id,
    created_ts: row.created_ts,
    expires_ts: row.expires_ts,
    released_ts: row.released_ts,
  };
}

/** The rows that `select` gives for the anchors above and below these: all that could overlap their patterns. */
export function nearAnchors(anchors: string[], select: (anchorMatches: SQL) => SQL, same = sql`anchor = wanted`): SQL {
  const asked = new Set(anchors.length > MOST_ANCHORS ? [''] : anchors);
  const tops = [...asked].filter(
    (anchor) => !anchorPrefixes(anchor).some((above) => above !== anchor && asked.has(above)),
  );
  const prefixes = [...new Set(tops.flatMap(anchorPrefixes))];
  // An anchor has at most 200 characters, so 201 of the highest sort after all that extend it.
  const below = sql`anchor > wanted and anchor < wanted || repeat(chr(1114111), 201)`;
  return sql`
    select found.* from unnest(${texts(prefixes)}) wanted, lateral (${select(same)}) found
    union all select found.* from unnest(${texts(tops)}) wanted, lateral (${select(below)}) found`;
}

export function selectLiveNear(session: Session, projectId: number, anchors: string[], now?: Instant) {
  return session.query<ReservationRow>(
    nearAnchors(
      anchors,
      // The order and `offset 0` hold the planner to one lookup in the anchors' index, even on a table still empty.
      (anchorMatches) => sql`
        select * from (
          select * from ${reservations} where project_id = ${projectId} and released_ts is null and ${anchorMatches}
          order by anchor offset 0
        ) unreleased where expires_ts > ${timeOr(now)}`,
      pinned(sql`anchor`, sql`wanted`),
    ),
  );
}

export function selectHeldBy(session: Session, projectId: number, agentName: string, now?: Instant) {
  return session.query<ReservationRow>(sql`
    select * from (
      select * from ${reservations} where project_id = ${projectId} and agent_name = ${agentName} and released_ts is null offset 0
    ) unreleased where expires_ts > ${timeOr(now)} order by id`);
}

/** For the replay of a call that said these were held: it must not say so again once any has ended or become shared. */
export async function checkStillHeld(tx: ProjectWrite, told: Reservation[]): Promise<void> {
  const live = await tx.query<{ id: number; exclusive: boolean }>(sql`
    select id, exclusive from ${reservations}
    where id = any(${integers(told.map(({ id }) => id))}) and released_ts is null and expires_ts > ${tx.now}`);
  const modes = new Map(live.map(({ id, exclusive }) => [id, exclusive]));
  if (told.every(({ id, exclusive }) => modes.has(id) && (modes.get(id) || !exclusive))) return;
  throw new AgentMailError(
    'lease_expired',
    'A reservation of the first call with this idempotency key has ended. Reserve again with a new key.',
  );
}
