/** Turns drafts into messages, and stores them. Every message comes this way, whoever wrote it. */

import { type Importance, type Instant, type Message, type MessageKind, subjectFrom } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { prepare } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { MailRows, namesOf, type Quoted, type Recipient } from './mail-rows.ts';

/** A message that has passed every check, and has no id or time yet. No agent is in two of `to`, `cc` and `bcc`. */
export interface Draft extends Quoted {
  from: string;
  kind: MessageKind;
  to: Recipient[];
  cc?: Recipient[];
  bcc?: Recipient[];
  /** By default the first line of the body. */
  subject?: string;
  body_md: string;
  /** By default a new thread, named after the message's id. */
  thread_id?: string | null;
  topic?: string | null;
  importance: Importance;
  ack_required?: boolean;
  reply_to?: number;
  options?: string[];
}

const takeIds = prepare<{ id: number }>(sql`
  select nextval('agent_mail.messages_id_seq') as id from generate_series(1, ${sql.placeholder('count')}::int)`);

/** Ids for new messages. They must be taken under the project's lock, so that they rise in commit order. */
export async function nextMessageIds(session: Session, count: number): Promise<number[]> {
  return (await session.query(takeIds({ count }))).map(({ id }) => id);
}

function messageOf(draft: Draft, id: number, created_ts: Instant): Message {
  const message: Message = {
    id,
    thread_id: draft.thread_id ?? `msg-${id}`,
    topic: draft.topic ?? null,
    kind: draft.kind,
    from: draft.from,
    to: namesOf(draft.to),
    cc: namesOf(draft.cc ?? []),
    subject: draft.subject?.trim() ? draft.subject : subjectFrom(draft.body_md),
    body_md: draft.body_md,
    importance: draft.importance,
    ack_required: draft.ack_required ?? false,
    reply_to: draft.reply_to ?? null,
    created_ts,
  };
  if (draft.options) message.options = draft.options;
  return message;
}

/** Posts the drafts in order, under ids from `nextMessageIds`. They are stored with the write's next round trip. */
export function postWithIds(tx: ProjectWrite, drafts: Draft[], ids: number[]): Message[] {
  const rows = new MailRows(tx.projectId);
  const posted = drafts.map((draft, index) => {
    const message = messageOf(draft, ids[index] as number, tx.nextTime());
    const recipients = [...draft.to, ...(draft.cc ?? []), ...(draft.bcc ?? [])];
    rows.add(message, recipients, draft);
    const { id: message_id, from, thread_id, kind, importance } = message;
    tx.emit('message.sent', from, { message_id, thread_id, kind, importance, recipients: namesOf(recipients) });
    return message;
  });
  if (posted.length > 0) tx.queue(rows.toStatement());
  return posted;
}

export async function postMessage(tx: ProjectWrite, draft: Draft): Promise<Message> {
  return postWithIds(tx, [draft], await nextMessageIds(tx, 1))[0] as Message;
}
