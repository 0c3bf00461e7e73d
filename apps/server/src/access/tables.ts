import type { Scope } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { check, integer, text, unique } from 'drizzle-orm/pg-core';
import { instant, schema } from '../db/columns.ts';
import { belongsToProject } from '../projects/tables.ts';

export const tokens = schema.table(
  'tokens',
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    /** SHA-256. A token is 192 random bits, so it needs no salt and no slow hash. */
    hash: text().notNull(),
    scope: text().$type<Scope>().notNull(),
    project_id: integer(),
    /** An agent that may not have registered yet. */
    agent_name: text(),
    created_ts: instant().notNull(),
  },
  (table) => [
    unique('tokens_differ').on(table.hash),
    belongsToProject('tokens', table.project_id),
    check(
      'tokens_fit_their_scope',
      sql`(scope = 'admin') = (project_id is null) and (scope = 'agent') = (agent_name is not null)`,
    ),
  ],
);

export type TokenRow = typeof tokens.$inferSelect;
