import { Importance, type Message, type MessageKind, SYSTEM, shorten } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { type AgentRow, agents } from '../agents/tables.ts';
import type { Session } from '../db/session.ts';
import { insertRows, integers, rowsOf } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { present } from './messages.ts';
import { wordsOf } from './search/words.ts';
import { type DeliveryRow, deliveries, type MessageRow, messages, threads } from './tables.ts';

export type Addressee = Pick<AgentRow, 'id' | 'name'>;

/** A message that has passed every check. No agent is in two of `to`, `cc` and `bcc`. */
export interface Draft {
  from: string;
  kind: MessageKind;
  to: Addressee[];
  cc?: Addressee[];
  bcc?: Addressee[];
  subject?: string;
  body_md: string;
  thread_id?: string | null;
  topic?: string | null;
  importance: Importance;
  ack_required?: boolean;
  reply_to?: number;
  options?: string[];
}

const DERIVED_SUBJECT_LENGTH = 200;

const namesOf = (addressees: Addressee[] = []) => addressees.map(({ name }) => name);
const recipientsOf = ({ to, cc = [], bcc = [] }: Draft) => [...to, ...cc, ...bcc];

function subjectOf({ subject, body_md }: Draft): string {
  if (subject?.trim()) return subject;
  return shorten(/\S.*/.exec(body_md)?.[0].trim() ?? '', DERIVED_SUBJECT_LENGTH);
}

function toRow(tx: ProjectWrite, draft: Draft, id: number): MessageRow {
  const message = {
    id,
    thread_id: draft.thread_id ?? `msg-${id}`,
    topic: draft.topic ?? null,
    kind: draft.kind,
    from: draft.from,
    to: namesOf(draft.to),
    cc: namesOf(draft.cc),
    subject: subjectOf(draft),
    body_md: draft.body_md,
    importance: draft.importance,
    ack_required: draft.ack_required ?? false,
    reply_to: draft.reply_to ?? null,
    created_ts: tx.tick(),
    options: draft.options ?? null,
  };
  return { project_id: tx.projectId, words: wordsOf(message, namesOf(recipientsOf(draft))), ...message };
}

function toDelivery(message: MessageRow, recipient: Addressee): DeliveryRow {
  return {
    agent_id: recipient.id,
    message_id: message.id,
    priority: Importance.options.indexOf(message.importance),
    ack_required: message.ack_required,
    delivered_ts: recipient.name === message.from ? message.created_ts : null,
    read_ts: null,
    ack_ts: null,
    accepted: null,
    reason: null,
  };
}

type ThreadRow = typeof threads.$inferSelect;

function addToThread(thread: ThreadRow | undefined, message: MessageRow, recipients: string[]): ThreadRow {
  const participants = new Set([...(thread?.participants ?? []), message.from, ...recipients]);
  participants.delete(SYSTEM);
  return {
    project_id: message.project_id,
    thread_id: message.thread_id,
    subject: thread?.subject ?? message.subject,
    participants: [...participants],
    message_count: (thread?.message_count ?? 0) + 1,
    last_message_id: message.id,
    last_ts: message.created_ts,
  };
}

function store(tx: ProjectWrite, rows: MessageRow[], copies: DeliveryRow[], growth: ThreadRow[]): void {
  const counts = new Map<number, Pick<AgentRow, 'id' | 'unread_count' | 'undelivered_count'>>();
  for (const { agent_id: id, delivered_ts } of copies) {
    const { unread_count = 0, undelivered_count = 0 } = counts.get(id) ?? {};
    counts.set(id, {
      id,
      unread_count: unread_count + 1,
      undelivered_count: undelivered_count + (delivered_ts ? 0 : 1),
    });
  }
  tx.write(sql`
    with stored as (${insertRows(messages, rows)}),
    copied as (${insertRows(deliveries, copies)}),
    counted as (
      update ${agents} a
      set unread_count = a.unread_count + n.unread_count, undelivered_count = a.undelivered_count + n.undelivered_count
      from ${rowsOf(agents, [...counts.values()])} n where a.id = any(${integers([...counts.keys()])}) and a.id = n.id)
    ${insertRows(threads, growth)} on conflict (project_id, thread_id) do update set
      participants = threads.participants
        || array(select name from unnest(excluded.participants) name where name <> all(threads.participants)),
      message_count = threads.message_count + excluded.message_count,
      last_message_id = excluded.last_message_id, last_ts = excluded.last_ts`);
}

/** Ids for new messages. Taken under the project's lock, so they rise in commit order. */
export async function nextMessageIds(session: Session, count: number): Promise<number[]> {
  const rows = await session.query<{ id: number }>(
    sql`select nextval('agent_mail.messages_id_seq') as id from generate_series(1, ${count}::int)`,
  );
  return rows.map(({ id }) => id);
}

/** Stores messages under ids from `nextMessageIds`, in one statement however many they are. */
export function postWithIds(tx: ProjectWrite, drafts: Draft[], ids: number[]): Message[] {
  const rows: MessageRow[] = [];
  const copies: DeliveryRow[] = [];
  const growth = new Map<string, ThreadRow>();
  for (const [index, draft] of drafts.entries()) {
    const row = toRow(tx, draft, ids[index] as number);
    const recipients = recipientsOf(draft);
    rows.push(row);
    for (const recipient of recipients) copies.push(toDelivery(row, recipient));
    growth.set(row.thread_id, addToThread(growth.get(row.thread_id), row, namesOf(recipients)));
    const { id: message_id, thread_id, kind, importance } = row;
    tx.emit('message.sent', row.from, { message_id, thread_id, kind, importance, recipients: namesOf(recipients) });
  }
  if (rows.length > 0) store(tx, rows, copies, [...growth.values()]);
  return rows.map(({ project_id: _project, words: _words, ...message }) => present<Message>(message));
}

export async function postMessage(tx: ProjectWrite, draft: Draft): Promise<Message> {
  return postWithIds(tx, [draft], await nextMessageIds(tx, 1))[0] as Message;
}
