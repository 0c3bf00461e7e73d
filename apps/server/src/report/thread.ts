/** Keeps a report to one thread, which is how an epic is known. */
import { AgentMailError, quote } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { one } from '../db/session.ts';
import { integers } from '../db/sql.ts';
import { messages, threads } from '../mail/tables.ts';
import type { Call } from '../projects/call.ts';
import { hasIdIn } from '../tasks/queries.ts';
import { tasks } from '../tasks/tables.ts';
import type { Period } from './period.ts';

/** A mistyped thread must not pass for one in which nothing happened. */
export async function requireThread({ db, project }: Call, threadId: string): Promise<void> {
  const isIt = sql`project_id = ${project.id} and thread_id = ${threadId}`;
  const found = await db.query(sql`
    select 1 where exists(select from ${tasks} where ${isIt}) or exists(select from ${threads} where ${isIt})`);
  if (found.length > 0) return;
  throw new AgentMailError(
    'invalid_input',
    `No task or message is in the thread ${quote(threadId)}. Check its spelling, letter case included.`,
  );
}

interface Item {
  agent_name: string;
  task_id?: number;
  question_id?: number;
  message_id?: number;
}

const messageOf = ({ question_id, message_id }: Item) => question_id ?? message_id;

/**
 * An item counts if its task or its message is in the thread. Others are in no thread, and count if their agent is of
 * the `team` that worked on it. So does a question of such an agent, since `hil` names no thread.
 */
export async function thoseOfThread<One extends Item>(period: Period, team: string[], items: One[]): Promise<One[]> {
  const { db, projectId, threadId } = period;
  if (threadId === undefined) return items;
  const taskIds = integers(items.flatMap(({ task_id }) => task_id ?? []));
  const messageIds = integers(items.flatMap((item) => messageOf(item) ?? []));
  const found = await one(
    db.query<{ task_ids: number[] | null; message_ids: number[] | null }>(sql`
      select (select json_agg(id) from ${tasks} where ${hasIdIn(projectId, taskIds)} and thread_id = ${threadId}) as task_ids,
        (select json_agg(id) from ${messages} where id = any(${messageIds}) and thread_id = ${threadId}) as message_ids`),
  );
  const [ownTasks, ownMessages, names] = [new Set(found.task_ids), new Set(found.message_ids), new Set(team)];
  return items.filter((item) =>
    item.task_id === undefined
      ? ownMessages.has(messageOf(item) ?? 0) || names.has(item.agent_name)
      : ownTasks.has(item.task_id),
  );
}
