import { sql } from 'drizzle-orm';
import { agents } from '../../agents/tables.ts';
import type { Session } from '../../db/session.ts';
import { integers } from '../../db/sql.ts';
import { deliveries, messages, threads } from '../../mail/tables.ts';

/** Makes the running totals of these projects agree with their rows, whatever the file said. */
export async function recount(tx: Session, projectIds: number[]): Promise<void> {
  await tx.query(sql`
    update ${agents} a set (unread_count, undelivered_count) = (
      select count(*), count(*) filter (where delivered_ts is null) from ${deliveries}
      where agent_id = a.id and read_ts is null)
    where project_id = any(${integers(projectIds)})`);
  await tx.query(sql`
    update ${threads} t set message_count = m.count, last_message_id = m.last_id, last_ts = m.last_ts
    from (
      select project_id, thread_id, count(*), max(id) as last_id, max(created_ts) as last_ts from ${messages}
      where project_id = any(${integers(projectIds)}) group by project_id, thread_id) m
    where (t.project_id, t.thread_id) = (m.project_id, m.thread_id)
      and (t.message_count, t.last_message_id) <> (m.count, m.last_id)`);
}
