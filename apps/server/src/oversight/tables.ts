import { foreignKey, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import { agents } from '../agents/tables.ts';
import { instant, schema } from '../db/columns.ts';

/** The stages and errors that an agent has reported. */
export const progress = schema.table(
  'progress',
  {
    agent_id: integer().notNull(),
    ts: instant().notNull(),
    stage: text(),
    error_type: text(),
    error: text(),
    task_id: integer(),
  },
  (table) => [
    primaryKey({ name: 'progress_is_ordered_by_time', columns: [table.agent_id, table.ts] }),
    foreignKey({ name: 'progress_is_of_agent', columns: [table.agent_id], foreignColumns: [agents.id] }).onDelete(
      'cascade',
    ),
  ],
);
