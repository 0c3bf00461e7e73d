import { sql } from 'drizzle-orm';
import { foreignKey, index, integer, text } from 'drizzle-orm/pg-core';
import { bigId, instant, schema } from '../db/columns.ts';
import { belongsToProject } from '../projects/tables.ts';

export type NotificationKind = 'question' | 'review' | 'deadlock' | 'task_failed' | 'urgent_mail';

/** One request to the receiver, with all its attempts. It holds no address. See `outbox.ts`. */
export const posts = schema.table('notification_posts', {
  id: text().primaryKey(),
  state: text().$type<'pending' | 'refused' | 'sent'>().notNull(),
  /** Where its links start, so that every server's attempt has the same content. */
  inbox_url: text().notNull(),
  attempts: integer().notNull(),
  /** Why the last attempt failed. */
  failure: text(),
  created_ts: instant().notNull(),
  /** When it is next tried, or once it is sent, when the next post may be made. */
  due_ts: instant().notNull(),
});

export type PostRow = typeof posts.$inferSelect;

/** The things that have started to need a person, until the receiver has been told. */
export const notifications = schema.table(
  'notifications',
  {
    id: bigId().primaryKey().generatedByDefaultAsIdentity(),
    project_id: integer().notNull(),
    kind: text().$type<NotificationKind>().notNull(),
    agent_name: text().notNull(),
    /** The start of its message or task, or else words of the server's. */
    text: text().notNull(),
    message_id: bigId(),
    thread_id: text(),
    task_id: integer(),
    created_ts: instant().notNull(),
    /** Null while it waits for a post. */
    post_id: text(),
  },
  (table) => [
    belongsToProject('notifications', table.project_id),
    foreignKey({ name: 'notifications_go_with_post', columns: [table.post_id], foreignColumns: [posts.id] }).onDelete(
      'cascade',
    ),
    index('notifications_by_project').on(table.project_id),
    index('notifications_by_post').on(table.post_id, table.id).where(sql`post_id is not null`),
    index('notifications_waiting').on(table.created_ts).where(sql`post_id is null`),
  ],
);

export type NotificationRow = typeof notifications.$inferSelect;
