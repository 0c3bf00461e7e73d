import { type Importance, type Instant, type Message, type MessageKind, shorten } from '@agent-mail/protocol';
import type { AgentRow } from '../agents/tables.ts';
import { wordsOf } from './search/words.ts';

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

/** A message that lacks only its id and time. Making one is most of the work, and needs no lock. */
export interface Letter {
  /** With no `thread_id`, the message starts a thread named after its id. */
  fields: Omit<Message, 'id' | 'created_ts' | 'thread_id'> & { thread_id: string | null };
  recipients: Addressee[];
  words: string;
}

const DERIVED_SUBJECT_LENGTH = 200;

export const namesOf = (addressees: Addressee[]) => addressees.map(({ name }) => name);

function subjectOf({ subject, body_md }: Draft): string {
  if (subject?.trim()) return subject;
  return shorten(/\S.*/.exec(body_md)?.[0].trim() ?? '', DERIVED_SUBJECT_LENGTH);
}

export function letterOf(draft: Draft): Letter {
  const { to, cc = [], bcc = [] } = draft;
  const fields: Letter['fields'] = {
    thread_id: draft.thread_id ?? null,
    topic: draft.topic ?? null,
    kind: draft.kind,
    from: draft.from,
    to: namesOf(to),
    cc: namesOf(cc),
    subject: subjectOf(draft),
    body_md: draft.body_md,
    importance: draft.importance,
    ack_required: draft.ack_required ?? false,
    reply_to: draft.reply_to ?? null,
  };
  if (draft.options) fields.options = draft.options;
  const recipients = [...to, ...cc, ...bcc];
  return { fields, recipients, words: wordsOf(fields, namesOf(recipients)) };
}

export function messageOf({ fields }: Letter, id: number, created_ts: Instant): Message {
  return Object.assign({ id }, fields, { thread_id: fields.thread_id ?? `msg-${id}`, created_ts });
}

/** The data of the event `message.sent`. */
export function sentData({ recipients }: Letter, { id, thread_id, kind, importance }: Message) {
  return { message_id: id, thread_id, kind, importance, recipients: namesOf(recipients) };
}
