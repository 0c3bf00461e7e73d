/**
 * Says which events start to need a person, and stores a notification for each in the write that emits it. So none is
 * lost in a crash, and history or an import makes none.
 */
import { HUMAN, LIMITS, type ProjectEvent, REDACTED, SYSTEM, shorten } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { rowsOf } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { messages } from '../mail/tables.ts';
import { tasks } from '../tasks/tables.ts';
import { type NotificationRow, notifications } from './tables.ts';

type Happening = Pick<NotificationRow, 'kind'> & Partial<NotificationRow>;

/** More than is shown, since blanks are squeezed out first. */
const STORED_CHARACTERS = 1000;

function happeningIn({ type, data }: ProjectEvent): Happening | undefined {
  if (type === 'message.sent' && data.recipients.includes(HUMAN)) {
    const { message_id, thread_id } = data;
    if (data.kind === 'question') return { kind: 'question', message_id, thread_id };
    if (data.importance === 'urgent') return { kind: 'urgent_mail', message_id, thread_id };
  }
  if (type === 'task.submitted' && data.reviewer === HUMAN) return { kind: 'review', task_id: data.task_id };
  if (type === 'task.finished' && data.status === 'failed') return { kind: 'task_failed', task_id: data.task_id };
  if (type === 'request.deadlocked')
    return { kind: 'deadlock', text: shorten(`Waiting for each other: ${data.agents.join(', ')}`, STORED_CHARACTERS) };
}

/** The text of the notification `n`, as its message or task now has it. */
const TEXT_AT_SOURCE = sql`left(coalesce(
  (select case when starts_with(body_md, rtrim(subject, '…')) then body_md else subject || ': ' || body_md end
    from ${messages} where id = n.message_id),
  (select concat_ws(': ', subject, case when n.kind = 'review' then result else error end)
    from ${tasks} where project_id = n.project_id and id = n.task_id),
  ${REDACTED}), ${STORED_CHARACTERS})`;

/** For the end of a write. The statement travels with the commit. */
export function recordNotifications(tx: ProjectWrite): void {
  const rows = tx.events.flatMap((event) => {
    // People need not be told of what they did themselves.
    const happening = event.agent_name === HUMAN ? undefined : happeningIn(event);
    const agent_name = event.agent_name ?? SYSTEM;
    return happening ? { project_id: tx.projectId, agent_name, created_ts: event.ts, ...happening } : [];
  });
  if (rows.length === 0) return;
  const held = sql`select count(*) from ${notifications} where project_id = ${tx.projectId}`;
  tx.queue(sql`
    insert into ${notifications} (project_id, kind, agent_name, text, message_id, thread_id, task_id, created_ts)
    select project_id, kind, agent_name, coalesce(text, ${TEXT_AT_SOURCE}), message_id, thread_id, task_id, created_ts
    from ${rowsOf(notifications, rows)} n limit greatest(0, ${LIMITS.notifications} - (${held}))`);
}

/** After a redaction, so that what has not been sent yet is sent without the text. */
export function rereadNotifications(tx: ProjectWrite): void {
  tx.queue(sql`
    update ${notifications} n set text = ${TEXT_AT_SOURCE} where project_id = ${tx.projectId} and kind <> 'deadlock'`);
}
