import type { AgentState } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { type AnyPgColumn, boolean, check, foreignKey, index, integer, text, unique } from 'drizzle-orm/pg-core';
import { bigId, instant, schema } from '../db/columns.ts';
import { belongsToProject } from '../projects/tables.ts';

/** An agent that waits for a person is not silent, and the person is no agent. See `liveness.ts`. */
export const CAN_GO_STALE = sql`retired_ts is null and state <> 'hil' and name <> 'human'`;

/** The agents, and in each project one row for `human`, which has an inbox but is never listed. */
export const agents = schema.table(
  'agents',
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    project_id: integer().notNull(),
    /** As first registered. It never changes, so other tables refer to it. */
    name: text().notNull(),
    name_key: text().notNull(),
    program: text().notNull().default(''),
    model: text().notNull().default(''),
    task_description: text().notNull().default(''),
    role: text(),
    supervisor: text(),
    state: text().$type<AgentState>().notNull().default('idle'),
    reason: text(),
    /** The last that it reported, while its state is `failed`. */
    error: text(),
    stage: text(),
    turn_count: bigId(),
    unread_count: integer().notNull().default(0),
    undelivered_count: integer().notNull().default(0),
    inception_ts: instant().notNull(),
    last_active_ts: instant().notNull(),
    state_ts: instant().notNull(),
    retired_ts: instant(),
    stale_announced: boolean().notNull().default(false),
  },
  (table) => [
    belongsToProject('agents', table.project_id),
    unique('agents_names_differ_without_case').on(table.project_id, table.name_key),
    unique('agents_names_are_keys').on(table.project_id, table.name),
    check('agents_counts_are_ordered', sql`0 <= undelivered_count and undelivered_count <= unread_count`),
    check(
      'agents_have_reason_when_stopped',
      sql`state = 'failed' or ((state in ('blocked', 'hil')) = (reason is not null) and error is null)`,
    ),
    index('agents_that_may_go_stale').on(table.last_active_ts).where(sql`not stale_announced and ${CAN_GO_STALE}`),
  ],
);

export type AgentRow = typeof agents.$inferSelect;

export function namesAgent(name: string, projectId: AnyPgColumn, agentName: AnyPgColumn) {
  return foreignKey({
    name,
    columns: [projectId, agentName],
    foreignColumns: [agents.project_id, agents.name],
  }).onDelete('cascade');
}
