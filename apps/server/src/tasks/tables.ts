import type { AttemptOutcome, ReadyWhen, TaskStatus, Verdict } from '@agent-mail/protocol';
import { DEFAULT_PRIORITY } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import {
  boolean,
  check,
  foreignKey,
  index,
  integer,
  json,
  primaryKey,
  smallint,
  text,
  uniqueIndex,
} from 'drizzle-orm/pg-core';
import { namesAgent } from '../agents/tables.ts';
import { bigId, instant, schema } from '../db/columns.ts';

/**
 * A key for each of a project's task ids, unique across projects. The index `tasks_by_dependency` holds those of
 * `depends_on`. The function comes from the migration that added the index.
 */
export const taskKeys = (projectId: SQL | number, ids: SQL): SQL => sql`agent_mail.task_keys(${projectId}, ${ids})`;

export const tasks = schema.table(
  'tasks',
  {
    project_id: integer().notNull(),
    id: integer().notNull(),
    subject: text().notNull(),
    description: text().notNull(),
    status: text().$type<TaskStatus>().notNull(),
    /** Pending with its dependencies met; `readiness.ts` keeps it true to that. */
    ready: boolean().notNull(),
    creator: text().notNull(),
    assignee: text(),
    pinned: boolean().notNull(),
    role: text(),
    depends_on: integer().array().notNull(),
    ready_when: text().$type<ReadyWhen>().notNull(),
    paths: text().array().notNull(),
    thread_id: text(),
    /** Who has it now, or who finished it. */
    owner: text(),
    attempt: integer().notNull(),
    max_attempts: integer().notNull(),
    claim_token: text(),
    lease_seconds: integer(),
    lease_expires_ts: instant(),
    result: text(),
    error: text(),
    evidence: json().$type<Record<string, unknown>>(),
    created_ts: instant().notNull(),
    updated_ts: instant().notNull(),
    /** What its paths reached through symlinks when they were set: for each path, a list of patterns. */
    also_covers: json().$type<string[][]>(),
    /** When it last came on offer. The `offer_` columns mean something only while it is ready; see `offers.ts`. */
    offer_since: instant(),
    offer_due_ts: instant(),
    /** The id of a reservation that holds one of its files, or of a wait that keeps it. */
    offer_held_by: bigId(),
    /** The agent that put it on offer, or that lost it, and so needs no telling. */
    offer_known_to: text(),
    key: text(),
    priority: smallint().notNull().default(DEFAULT_PRIORITY),
    reviewer: text(),
    /** Why it was last sent back or reopened. */
    note: text(),
    /** How many of its attempts were sent back. Those do not count against `max_attempts`. */
    sent_back: integer().notNull().default(0),
    /** Set while its assignee is only the last owner, to whom a review has returned it; see `returns.ts`. */
    returned_until: instant(),
    /** The tasks whose `ready` has yet to follow its last change; see `readiness.ts`. */
    unchecked_dependents: integer().array(),
  },
  (table) => [
    primaryKey({ name: 'tasks_are_numbered_per_project', columns: [table.project_id, table.id] }),
    namesAgent('tasks_have_creator', table.project_id, table.creator),
    check(
      'tasks_are_leased_while_in_progress',
      sql`num_nonnulls(claim_token, lease_seconds, lease_expires_ts) = case when status = 'in_progress' then 3 else 0 end`,
    ),
    check('tasks_in_progress_have_owner', sql`status <> 'in_progress' or owner is not null`),
    check('tasks_are_ready_only_while_pending', sql`status = 'pending' or not ready`),
    check('tasks_in_review_have_reviewer', sql`status <> 'in_review' or (owner is not null and reviewer is not null)`),
    uniqueIndex('tasks_have_own_key').on(table.project_id, table.key).where(sql`key is not null`),
    index('tasks_by_thread').on(table.project_id, table.thread_id, table.id).where(sql`thread_id is not null`),
    index('tasks_by_status').on(table.project_id, table.status, table.id),
    index('tasks_ready').on(table.project_id, table.id).where(sql`ready`),
    index('tasks_ready_by_priority').on(table.project_id, table.priority, table.id).where(sql`ready`),
    index('tasks_ready_by_assignee').on(table.project_id, table.assignee, table.priority, table.id).where(sql`ready`),
    index('tasks_unready_by_priority')
      .on(table.project_id, table.priority, table.id)
      .where(sql`status = 'pending' and not ready`),
    index('tasks_pending_by_assignee')
      .on(table.project_id, table.assignee, table.id)
      .where(sql`status = 'pending' and assignee is not null`),
    index('tasks_returned').on(table.project_id).where(sql`returned_until is not null`),
    index('tasks_with_unchecked_dependents').on(table.project_id).where(sql`unchecked_dependents is not null`),
    index('tasks_by_owner').on(table.project_id, table.owner).where(sql`status = 'in_progress'`),
    // For the foreign key: without it, deleting each agent reads all of its project's tasks.
    index('tasks_by_creator').on(table.creator, table.project_id),
    index('tasks_by_dependency')
      .using('gin', taskKeys(sql`project_id`, sql`depends_on`))
      .with({ fastupdate: false })
      .where(sql`depends_on <> '{}'`),
    index('tasks_by_lease').on(table.lease_expires_ts).where(sql`status = 'in_progress'`),
    index('tasks_offers_due').on(table.offer_due_ts, table.project_id).where(sql`ready and offer_due_ts is not null`),
    index('tasks_offers_held')
      .on(table.project_id, table.offer_held_by)
      .where(sql`ready and offer_held_by is not null`),
  ],
);

export type TaskRow = typeof tasks.$inferSelect;

/** Each time that a task was worked on, with what came of it and what was then decided. */
export const attempts = schema.table(
  'attempts',
  {
    project_id: integer().notNull(),
    task_id: integer().notNull(),
    number: integer().notNull(),
    agent_name: text().notNull(),
    started_ts: instant(),
    ended_ts: instant(),
    outcome: text().$type<AttemptOutcome>(),
    result: text(),
    error: text(),
    evidence: json().$type<Record<string, unknown>>(),
    commit: text(),
    branch: text(),
    verdict: text().$type<Verdict>(),
    reviewed_by: text(),
    review_note: text(),
    reviewed_ts: instant(),
    reopened_by: text(),
    reopen_note: text(),
    reopened_ts: instant(),
  },
  (table) => [
    primaryKey({ name: 'attempts_are_numbered_per_task', columns: [table.project_id, table.task_id, table.number] }),
    foreignKey({
      name: 'attempts_are_on_task',
      columns: [table.project_id, table.task_id],
      foreignColumns: [tasks.project_id, tasks.id],
    }).onDelete('cascade'),
    check('attempts_end_with_outcome', sql`(ended_ts is null) = (outcome is null)`),
    // Partial, so that no plan takes one of these to find a task's attempts.
    index('attempts_by_end').on(table.project_id, table.ended_ts).where(sql`ended_ts is not null`),
    index('attempts_by_review').on(table.project_id, table.reviewed_ts).where(sql`reviewed_ts is not null`),
    index('attempts_by_reopening').on(table.project_id, table.reopened_ts).where(sql`reopened_ts is not null`),
  ],
);

export type AttemptRow = typeof attempts.$inferSelect;

/** Every token that was given out, so that a late or repeated `finish_task` gets a true answer. */
export const claims = schema.table(
  'claims',
  {
    project_id: integer().notNull(),
    task_id: integer().notNull(),
    token: text().notNull(),
    agent_name: text().notNull(),
    /** A digest of what its owner finished it with. Null while it lasts, and if it was lost. */
    outcome: text(),
  },
  (table) => [
    primaryKey({ name: 'claims_have_own_token', columns: [table.project_id, table.task_id, table.token] }),
    foreignKey({
      name: 'claims_are_on_task',
      columns: [table.project_id, table.task_id],
      foreignColumns: [tasks.project_id, tasks.id],
    }).onDelete('cascade'),
  ],
);

export type ClaimRow = typeof claims.$inferSelect;

/** The agents that have asked for work. See `seekers.ts`. */
export const seekers = schema.table(
  'seekers',
  {
    project_id: integer().notNull(),
    agent_name: text().notNull(),
    /** Until then its own call is waiting and will take a task, so it needs no mail. */
    waiting_until: instant(),
    /** When it was last mailed about ready work, unless it has asked since. */
    told_ts: instant(),
    /** When it was mailed or became available, until it asks or the sweeper has looked for work that it missed. */
    unchecked_since: instant(),
  },
  (table) => [
    primaryKey({ name: 'seekers_are_listed_once', columns: [table.project_id, table.agent_name] }),
    namesAgent('seekers_are_agents', table.project_id, table.agent_name),
    index('seekers_unchecked').on(table.unchecked_since).where(sql`unchecked_since is not null`),
  ],
);

export type SeekerRow = typeof seekers.$inferSelect;
