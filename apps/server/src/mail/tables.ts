import type { Importance, MessageKind, QuestionState } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import {
  boolean,
  check,
  foreignKey,
  index,
  integer,
  primaryKey,
  smallint,
  text,
  unique,
  uniqueIndex,
} from 'drizzle-orm/pg-core';
import { agents, namesAgent } from '../agents/tables.ts';
import { bigId, byteText, instant, schema } from '../db/columns.ts';
import { belongsToProject } from '../projects/tables.ts';

export const messages = schema.table(
  'messages',
  {
    id: bigId().primaryKey().generatedByDefaultAsIdentity(),
    project_id: integer().notNull(),
    thread_id: byteText().notNull(),
    topic: text(),
    kind: text().$type<MessageKind>().notNull(),
    from: text().notNull(),
    to: text().array().notNull(),
    cc: text().array().notNull(),
    subject: text().notNull(),
    body_md: text().notNull(),
    importance: text().$type<Importance>().notNull(),
    ack_required: boolean().notNull(),
    reply_to: bigId(),
    options: text().array(),
    created_ts: instant().notNull(),
    /** The texts that an agent reported elsewhere and that this message repeats, so that redaction finds their sources. */
    quoted_texts: text().array(),
    /** The task whose result, error or note those texts are. */
    quoted_task_id: integer(),
    /** What search looks at; see `search/words.ts`. */
    words: byteText().notNull(),
  },
  (table) => [
    belongsToProject('messages', table.project_id),
    unique('messages_never_share_a_time').on(table.project_id, table.created_ts),
    index('messages_by_project').on(table.project_id, table.id),
    index('messages_by_thread').on(table.project_id, table.thread_id, table.id),
    index('messages_by_topic').on(table.project_id, table.topic, table.id).where(sql`topic is not null`),
    index('messages_asking_shutdown').on(table.project_id, table.id).where(sql`kind = 'shutdown'`),
    index('messages_by_word').using('gin', sql`string_to_array(words, ' ')`),
  ],
);

export type MessageRow = typeof messages.$inferSelect;

/** One copy of a message in one inbox, with its receipt. */
export const deliveries = schema.table(
  'deliveries',
  {
    agent_id: integer().notNull(),
    message_id: bigId().notNull(),
    /** The message's importance, from 0 for low to 3 for urgent, and `ack_required`: here for the indexes. */
    priority: smallint().notNull(),
    ack_required: boolean().notNull(),
    delivered_ts: instant(),
    read_ts: instant(),
    ack_ts: instant(),
    /** The answer to a shutdown request. */
    accepted: boolean(),
    reason: text(),
  },
  (table) => [
    primaryKey({ name: 'deliveries_are_one_copy', columns: [table.agent_id, table.message_id] }),
    foreignKey({ name: 'deliveries_reach_agent', columns: [table.agent_id], foreignColumns: [agents.id] }).onDelete(
      'cascade',
    ),
    foreignKey({
      name: 'deliveries_carry_message',
      columns: [table.message_id],
      foreignColumns: [messages.id],
    }).onDelete('cascade'),
    check(
      'deliveries_stamps_imply_earlier',
      sql`(ack_ts is null or read_ts is not null) and (read_ts is null or delivered_ts is not null)`,
    ),
    index('deliveries_by_message').on(table.message_id),
    index('deliveries_unread').on(table.agent_id, table.message_id).where(sql`read_ts is null`),
    index('deliveries_undelivered').on(table.agent_id, table.message_id).where(sql`delivered_ts is null`),
    index('deliveries_undelivered_by_priority')
      .on(table.agent_id, table.priority, table.message_id)
      .where(sql`delivered_ts is null`),
    index('deliveries_urgent').on(table.agent_id, table.message_id).where(sql`priority >= 2`),
    index('deliveries_unacknowledged').on(table.agent_id, table.message_id).where(sql`ack_required and ack_ts is null`),
  ],
);

export type DeliveryRow = typeof deliveries.$inferSelect;

/** A running total of each thread, so that listing threads never counts messages. */
export const threads = schema.table(
  'threads',
  {
    project_id: integer().notNull(),
    thread_id: byteText().notNull(),
    subject: text().notNull(),
    participants: text().array().notNull(),
    message_count: integer().notNull(),
    last_message_id: bigId().notNull(),
    last_ts: instant().notNull(),
  },
  (table) => [
    primaryKey({ name: 'threads_have_one_row', columns: [table.project_id, table.thread_id] }),
    belongsToProject('threads', table.project_id),
    index('threads_by_last_message').on(table.project_id, table.last_message_id),
  ],
);

export type ThreadRow = typeof threads.$inferSelect;

export const questions = schema.table(
  'questions',
  {
    message_id: bigId().primaryKey(),
    project_id: integer().notNull(),
    asker: text().notNull(),
    /** Whether it stands for its asker's `hil` state. */
    hil: boolean().notNull(),
    status: text().$type<QuestionState['status']>().notNull(),
    answer_message_id: bigId(),
    /** These three are set together, on a question that has a timeout. */
    timeout_seconds: integer(),
    default_answer: text(),
    expires_ts: instant(),
  },
  (table) => [
    foreignKey({ name: 'questions_are_messages', columns: [table.message_id], foreignColumns: [messages.id] }).onDelete(
      'cascade',
    ),
    namesAgent('questions_have_asker', table.project_id, table.asker),
    index('questions_open').on(table.project_id, table.message_id).where(sql`status = 'open'`),
    index('questions_that_expire').on(table.expires_ts).where(sql`status = 'open' and expires_ts is not null`),
    uniqueIndex('questions_one_open_hil_each').on(table.project_id, table.asker).where(sql`status = 'open' and hil`),
  ],
);

export type QuestionRow = typeof questions.$inferSelect;
