import { LIMITS, type Message, type MessageWithReceipts, type Page, type Thread } from '@agent-mail/protocol';
import { and, desc, eq, getTableColumns, lt, sql } from 'drizzle-orm';
import { select } from '../db/query.ts';
import { type Session, toPage } from '../db/session.ts';
import { andIf, equalsAsRange } from '../db/sql.ts';
import type { Handler } from '../projects/call.ts';
import { requireMessage, selectMessagePage } from './messages.ts';
import { selectQuestionStates } from './questions.ts';
import { selectReceipts } from './receipts.ts';
import { messages, threads } from './tables.ts';
import { explainThreadId } from './thread-ids.ts';

const { project_id: _project, ...THREAD_COLUMNS } = getTableColumns(threads);

export async function findThread(session: Session, projectId: number, threadId: string): Promise<Thread | undefined> {
  const [thread] = await session.query(
    select(THREAD_COLUMNS)
      .from(threads)
      .where(and(eq(threads.project_id, projectId), eq(threads.thread_id, threadId))),
  );
  return thread;
}

export const listThreads: Handler<'list_threads'> = async (input, { db, project }) => {
  const older = input.before_id === undefined ? undefined : lt(threads.last_message_id, input.before_id);
  const rows = await db.query(
    select(THREAD_COLUMNS)
      .from(threads)
      .where(and(eq(threads.project_id, project.id), older))
      .orderBy(desc(threads.last_message_id))
      .limit(input.limit + 1),
  );
  return toPage(rows, input.limit);
};

interface ThreadRange {
  thread_id: string;
  limit: number;
  after_id?: number;
  before_id?: number;
}

/** What follows `from`, with the messages as `m`. */
const inThread = (projectId: number, { thread_id, after_id, before_id }: Omit<ThreadRange, 'limit'>) => sql`
  ${messages} m where m.project_id = ${projectId} and ${equalsAsRange(sql`m.thread_id`, thread_id)}
    ${andIf(after_id, sql`m.id > ${after_id}`)} ${andIf(before_id, sql`m.id < ${before_id}`)}`;

/** Oldest first. With `before_id` alone the page is the one that ends there, so that paging back skips nothing. */
export async function selectThreadPage(
  session: Session,
  projectId: number,
  range: ThreadRange,
): Promise<Page<Message>> {
  const backwards = range.before_id !== undefined && range.after_id === undefined;
  const page = await selectMessagePage<Message>(session, {
    source: sql`from ${inThread(projectId, range)}`,
    orderBy: ['m.thread_id', 'm.id'],
    newestFirst: backwards,
    limit: range.limit,
  });
  if (backwards) page.items.reverse();
  return page;
}

async function withReceipts(session: Session, list: Message[]): Promise<MessageWithReceipts[]> {
  const ids = list.map(({ id }) => id);
  const questionIds = list.filter(({ kind }) => kind === 'question').map(({ id }) => id);
  const [receipts, states] = await Promise.all([
    selectReceipts(session, ids),
    selectQuestionStates(session, questionIds),
  ]);
  return list.map((message) => ({
    ...message,
    receipts: receipts.get(message.id) ?? [],
    question: states.get(message.id),
  }));
}

export const readThread: Handler<'read_thread'> = async (input, { db, project }) => {
  const page = await selectThreadPage(db, project.id, input);
  if (page.items.length === 0) return { ...page, ...(await explainThreadId(db, project.id, input.thread_id)) };
  return input.include_receipts ? { ...page, items: await withReceipts(db, page.items) } : page;
};

export const countThreadMessages: Handler<'count_thread_messages'> = async (input, { db, project }) => {
  const most = LIMITS.countedMessages;
  const [row] = await db.query<{ found: number }>(sql`
    select count(*)::int as found from (
      select from ${inThread(project.id, input)} order by m.thread_id, m.id limit ${most + 1}) counted`);
  const found = row?.found ?? 0;
  return { count: Math.min(found, most), has_more: found > most };
};

export const readMessage: Handler<'read_message'> = async (input, { db, project }) => {
  const [message] = await withReceipts(db, [await requireMessage(db, project.id, input.message_id)]);
  return message as MessageWithReceipts;
};
