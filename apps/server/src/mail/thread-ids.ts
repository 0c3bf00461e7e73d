/**
 * Why a thread id finds no mail. Another thread is only named, never read in its place: `12` may be a ticket whose
 * thread has no messages yet, and a program that asks for it must not get the mail around message 12.
 */
import { quote } from '@agent-mail/protocol';
import { and, eq, sql } from 'drizzle-orm';
import { select } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { lowerCase } from '../db/sql.ts';
import { messages, threads } from './tables.ts';

/** No index ignores case, so only this many of the latest threads are compared. */
const THREADS_COMPARED = 1000;
const MESSAGE_ID = /^(?:#|(?:msg|message)[-_ ]?)?(\d{1,15})$/i;

interface Explanation {
  meant_thread_id?: string;
  warnings?: string[];
}

async function threadOfMessage(session: Session, projectId: number, id: number): Promise<string | undefined> {
  const [message] = await session.query(
    select({ thread_id: messages.thread_id })
      .from(messages)
      .where(and(eq(messages.id, id), eq(messages.project_id, projectId))),
  );
  return message?.thread_id;
}

/** The thread of exactly this id, or else the latest that differs from it only in case or in the spaces around it. */
async function threadSpeltLike(session: Session, projectId: number, id: string): Promise<string | undefined> {
  const [found] = await session.query<{ thread_id: string | null }>(sql`
    select coalesce(
      (select thread_id from ${threads} where project_id = ${projectId} and thread_id = ${id}),
      (select thread_id from (
          select thread_id from ${threads} where project_id = ${projectId}
          order by last_message_id desc limit ${sql.raw(String(THREADS_COMPARED))}) latest
        where ${lowerCase(sql`thread_id`)} = ${lowerCase(id.trim())} limit 1)) as thread_id`);
  return found?.thread_id ?? undefined;
}

/** Empty if the thread exists. */
export async function explainThreadId(session: Session, projectId: number, id: string): Promise<Explanation> {
  const similar = await threadSpeltLike(session, projectId, id);
  if (similar === id) return {};
  const none = `No thread ${quote(id)} yet`;
  if (similar) return { meant_thread_id: similar, warnings: [`${none}, but there is ${quote(similar)}.`] };

  const [, digits] = MESSAGE_ID.exec(id.trim()) ?? [];
  if (!digits) return { warnings: [`${none}.`] };
  const meant_thread_id = await threadOfMessage(session, projectId, Number(digits));
  if (!meant_thread_id) return { warnings: [`${none}, and no message ${digits} in this project.`] };
  return { meant_thread_id, warnings: [`${none}. Message ${digits} is in thread ${quote(meant_thread_id)}.`] };
}
