/**
 * How letters are stored, in one statement however many they are. Each row is made with its letter's position `n`,
 * from 1. The statement stamps it from `head`: one row with the `ids` to use and the `clock` to count on from.
 * With no row in `head`, nothing is stored.
 */
import { Importance, SYSTEM } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { agents } from '../agents/tables.ts';
import { given, givenList } from '../db/sql.ts';
import { type Letter, namesOf } from './draft.ts';
import { deliveries, messages, threads } from './tables.ts';

export const NEXT_MESSAGE_ID = sql.raw(`nextval('agent_mail.messages_id_seq')`);

const project = given('project', 'int');
const rows = (name: keyof StoreValues) => sql`head, json_to_recordset(${given(name, 'text::json')})`;
const THREAD = sql.raw(`coalesce(thread_id, 'msg-' || ids[n])`);
const TIME = sql.raw(`clock + n * interval '1 microsecond'`);

/** The queries of a `with`, to follow `head`. Later ones may select the stamped messages from `posted`. */
export const STORE = sql`
  posted as (
    select n, ids[n] as id, ${THREAD} as thread_id, ${TIME} as created_ts, topic, kind, "from", "to", cc, recipients,
      subject, body_md, importance, ack_required, reply_to, options,
      case when thread_id is null then words || format('msg %1$s | msg_%1$s thread:msg-%1$s ', ids[n]) else words end as words
    from ${rows('letters')} l(n int, thread_id text, topic text, kind text, "from" text, "to" text[], cc text[],
      recipients json, subject text, body_md text, importance text, ack_required boolean, reply_to bigint,
      options text[], words text)),
  stored as (
    insert into ${messages} (project_id, id, thread_id, created_ts, topic, kind, "from", "to", cc, subject, body_md,
      importance, ack_required, reply_to, options, words)
    select ${project}, id, thread_id, created_ts, topic, kind, "from", "to", cc, subject, body_md,
      importance, ack_required, reply_to, options, words from posted),
  copied as (
    insert into ${deliveries} (agent_id, message_id, priority, ack_required, delivered_ts)
    select agent_id, ids[n], priority, ack_required, case when to_self then ${TIME} end
    from ${rows('copies')} c(n int, agent_id int, priority smallint, ack_required boolean, to_self boolean)),
  counted as (
    update ${agents} a set unread_count = unread_count + unread, undelivered_count = undelivered_count + undelivered
    from ${rows('counts')} c(id int, unread int, undelivered int)
    where a.id = any(${givenList('recipient_ids', 'int')}) and a.id = c.id),
  threaded as (
    insert into ${threads} (project_id, thread_id, subject, participants, message_count, last_message_id, last_ts)
    select ${project}, ${THREAD}, subject, participants, added, ids[n], ${TIME}
    from ${rows('threads')} t(n int, thread_id text, subject text, participants text[], added int)
    on conflict (project_id, thread_id) do update set
      participants = threads.participants
        || array(select name from unnest(excluded.participants) name where name <> all(threads.participants)),
      message_count = threads.message_count + excluded.message_count,
      last_message_id = excluded.last_message_id, last_ts = excluded.last_ts)`;

export interface StoreValues {
  project: number;
  letters: string;
  copies: string;
  counts: string;
  recipient_ids: number[];
  threads: string;
}

/** What a thread gains. `n` is the position of its last letter. */
interface Growth {
  n: number;
  thread_id: string | null;
  subject: string;
  participants: string[];
  added: number;
}

function growthOf(letters: Letter[]): Growth[] {
  const growth = new Map<string | number, Growth>();
  for (const [index, { fields, recipients }] of letters.entries()) {
    const before = growth.get(fields.thread_id ?? index);
    const participants = new Set([...(before?.participants ?? []), fields.from, ...namesOf(recipients)]);
    participants.delete(SYSTEM);
    growth.set(fields.thread_id ?? index, {
      n: index + 1,
      thread_id: fields.thread_id,
      subject: before?.subject ?? fields.subject,
      participants: [...participants],
      added: (before?.added ?? 0) + 1,
    });
  }
  return [...growth.values()];
}

export function storeValues(projectId: number, letters: Letter[]): StoreValues {
  const copies = letters.flatMap(({ fields, recipients }, index) =>
    recipients.map(({ id, name }) => ({
      n: index + 1,
      agent_id: id,
      priority: Importance.options.indexOf(fields.importance),
      ack_required: fields.ack_required,
      to_self: name === fields.from,
    })),
  );
  const counts = new Map<number, { id: number; unread: number; undelivered: number }>();
  for (const { agent_id: id, to_self } of copies) {
    const { unread = 0, undelivered = 0 } = counts.get(id) ?? {};
    counts.set(id, { id, unread: unread + 1, undelivered: undelivered + (to_self ? 0 : 1) });
  }
  return {
    project: projectId,
    letters: JSON.stringify(
      letters.map(({ fields, recipients, words }, index) => ({
        n: index + 1,
        recipients: namesOf(recipients),
        words,
        ...fields,
      })),
    ),
    copies: JSON.stringify(copies),
    counts: JSON.stringify([...counts.values()]),
    recipient_ids: [...counts.keys()],
    threads: JSON.stringify(growthOf(letters)),
  };
}
