import { sql } from 'drizzle-orm';
import { boolean, check, index, integer, json, primaryKey, text } from 'drizzle-orm/pg-core';
import { namesAgent } from '../agents/tables.ts';
import { bigId, byteText, instant, schema } from '../db/columns.ts';

/** A reservation is live while `released_ts` is null and `expires_ts` lies ahead. Ended ones stay, as history. */
export const reservations = schema.table(
  'reservations',
  {
    id: bigId().primaryKey().generatedByDefaultAsIdentity(),
    project_id: integer().notNull(),
    agent_name: text().notNull(),
    path_pattern: text().notNull(),
    requested_pattern: text().notNull(),
    /** The leading literal folders that its names share. Two patterns overlap only if one anchor starts with the other. */
    anchor: byteText().notNull(),
    /** How many patterns its braces expand to. */
    alternatives: integer().notNull(),
    exclusive: boolean().notNull(),
    ever_exclusive: boolean().notNull(),
    reason: text().notNull(),
    task_id: integer(),
    created_ts: instant().notNull(),
    expires_ts: instant().notNull(),
    released_ts: instant(),
    note: text(),
    commit: text(),
    branch: text(),
    /** What the path reached through symlinks when it was last asked for, as patterns. */
    also_covers: text().array(),
    /** The hook took it at an edit. It is renewed while its agent works, and ends at a commit or with the session. */
    automatic: boolean().notNull().default(false),
    /** It is a named lock, whose name is `requested_pattern`; see `locks.ts`. */
    is_lock: boolean().notNull().default(false),
    /** Of a lock: which of its agent's commands holds it. */
    run: text(),
  },
  (table) => [
    namesAgent('reservations_have_holder', table.project_id, table.agent_name),
    check('reservations_end_by_expiry', sql`released_ts <= expires_ts`),
    index('reservations_by_project').on(table.project_id, table.id),
    index('reservations_live_by_anchor').on(table.project_id, table.anchor).where(sql`released_ts is null`),
    index('reservations_live_by_holder').on(table.project_id, table.agent_name).where(sql`released_ts is null`),
    index('reservations_automatic_by_holder')
      .on(table.project_id, table.agent_name)
      .where(sql`released_ts is null and automatic`),
    index('reservations_live_by_expiry').on(table.expires_ts, table.project_id).where(sql`released_ts is null`),
    index('reservations_ended_by_task')
      .on(table.project_id, table.task_id, table.released_ts)
      .where(sql`released_ts is not null and task_id is not null`),
    index('reservations_handed_over')
      .on(table.project_id, table.anchor, table.released_ts, table.agent_name)
      .where(sql`released_ts is not null and ever_exclusive`),
  ],
);

export type ReservationRow = typeof reservations.$inferSelect;

/** Requests take their ids from the reservations' sequence, so ids say which of the two came first. */
export const NEXT_ID = sql`nextval('agent_mail.reservations_id_seq')`;

/**
 * The queue; see `queue/requests.ts`. The first release kept only `notify` requests here. The table has that release's
 * name, and defaults that suit its rows, so that its data and its exports open as they are.
 */
export const requests = schema.table(
  'interests',
  {
    project_id: integer().notNull(),
    agent_name: text().notNull(),
    /** A digest of what is asked for. */
    key: text().notNull(),
    patterns: text().array().notNull(),
    exclusive: boolean().notNull(),
    /** The holders who have been mailed about it. */
    told: text().array().notNull(),
    /** Until then the agent's own call is waiting. */
    waiting_until: instant(),
    expires_ts: instant().notNull(),
    /** Its place in the queue. */
    id: bigId().notNull().default(NEXT_ID),
    created_ts: instant().notNull().defaultNow(),
    notify: boolean().notNull().default(true),
    /** The leading literal folders that its patterns share. */
    anchor: byteText().notNull().default(''),
    lock: text(),
    run: text(),
    task_id: integer(),
    /** It is of a claim that names no task, and would take another just as well. */
    any_task: boolean().notNull().default(false),
    /** Set while its task is not ready: the unmet dependencies that others work on. */
    dependencies: json().$type<{ id: number; owner: string }[]>(),
    dependencies_ts: instant(),
    /** A nested project's reservation is in its way. This queue cannot tell when that ends. */
    held_elsewhere: boolean().notNull().default(false),
    /** The live reservations up to `compared_through` that overlap it. Some may have ended since. */
    overlapping_ids: bigId().array().notNull().default(sql`'{}'`),
    compared_through: bigId().notNull().default(0),
    /** The reservation or request whose end it is next reviewed for; see `review.ts`. */
    woken_by: bigId(),
    /** The party whose wait keeps the files from it. */
    behind: text(),
    turn_until: instant(),
    holding_since: instant(),
    /** When its last call ran out of time. */
    left_ts: instant(),
    /** When it is next reviewed, unless something frees it first. */
    due_ts: instant().notNull().defaultNow(),
    deadlock_check_ts: instant().notNull().defaultNow(),
    deadlock_told_ts: instant(),
  },
  (table) => [
    primaryKey({ name: 'interests_are_stated_once', columns: [table.project_id, table.agent_name, table.key] }),
    namesAgent('interests_have_agent', table.project_id, table.agent_name),
    index('interests_by_anchor').on(table.project_id, table.anchor),
    index('interests_open_by_anchor').on(table.project_id, table.anchor).where(sql`waiting_until is not null`),
    index('interests_by_task').on(table.project_id, table.task_id).where(sql`task_id is not null`),
    index('interests_by_waker').on(table.woken_by),
    index('interests_due').on(table.due_ts),
    index('interests_deadlock_checks_due').on(table.deadlock_check_ts),
  ],
);

export type RequestRow = typeof requests.$inferSelect;
