/** While the server is asleep or down no agent can show a sign of life and nobody can answer, so that time does not count. */

import { sql } from 'drizzle-orm';
import { agents, CAN_GO_STALE } from '../agents/tables.ts';
import type { Statement } from '../db/engine.ts';
import { toStatement } from '../db/query.ts';
import { projectLogs } from '../events/tables.ts';
import { questions } from '../mail/tables.ts';
import { reservations } from '../reservations/tables.ts';
import { tasks } from '../tasks/tables.ts';

/**
 * Moves running leases, their files, questions' timeouts and staleness forward by the gap. It takes no project's lock,
 * since the embedded engine runs nothing beside it.
 *
 * - With no recorded start, as in a folder of the first release, the gap starts at the last stored sign of life.
 * - It never starts before the last event of any project, so a lease stays ended if its files were given to another
 *   agent, as they can be in a nested project.
 * - The start may be too early, so nothing moves further than a call by its agent would move it now.
 * - Nothing moves back, so a paused lease and the times from before a clock was set back stay as they are.
 */
export function moveTimesPastGap(start: string | null): Statement {
  return toStatement(sql`
    with gap as (
      select greatest((select max(clock) from ${projectLogs} where clock <= now()), coalesce(${start}::timestamptz,
        (select max(last_active_ts) from ${agents} where last_active_ts <= now()))) as start
    ), moved as (
      select t.project_id, t.id,
        least(lease_expires_ts + (now() - greatest(gap.start, clock)), now() + make_interval(secs => lease_seconds)) as expires_ts
      from gap, ${tasks} t join ${projectLogs} using (project_id)
      where status = 'in_progress' and lease_expires_ts > greatest(gap.start, clock)
    ), leases as (
      update ${tasks} t set lease_expires_ts = moved.expires_ts from moved
      where (t.project_id, t.id) = (moved.project_id, moved.id) and moved.expires_ts > t.lease_expires_ts
      returning t.project_id, t.id, owner, lease_expires_ts
    ), files as (
      update ${reservations} r set expires_ts = leases.lease_expires_ts from leases
      where (r.project_id, r.agent_name, r.task_id) = (leases.project_id, leases.owner, leases.id) and released_ts is null
    ), timeouts as (
      update ${questions} q set expires_ts = expires_ts + (now() - greatest(gap.start, clock)) from gap, ${projectLogs} log
      where log.project_id = q.project_id and status = 'open' and expires_ts > greatest(gap.start, clock)
        and greatest(gap.start, clock) < now()
    )
    update ${agents} set last_active_ts = least(last_active_ts + (now() - gap.start), now()) from gap
    where not stale_announced and ${CAN_GO_STALE} and greatest(last_active_ts, gap.start) < now()`);
}
