import { getTableColumns, getTableName, type SQL, sql } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import { agents } from '../../agents/tables.ts';
import { checkouts, handedCommits, mergeConflicts, workplaces } from '../../checkouts/tables.ts';
import { events, projectLogs } from '../../events/tables.ts';
import { wordsOf } from '../../mail/search/words.ts';
import { deliveries, type MessageRow, messages, questions, threads } from '../../mail/tables.ts';
import { progress } from '../../oversight/tables.ts';
import { projectNames, projects } from '../../projects/tables.ts';
import { requests, reservations } from '../../reservations/tables.ts';
import { attempts, claims, seekers, tasks } from '../../tasks/tables.ts';
import type { Row } from './format.ts';

/** How one table travels. Its columns come from its definition, so a new one is exported with no change here. */
export interface Part {
  name: string;
  table: PgTable;
  columns: string[];
  /** The column that a sequence fills. */
  identity?: string;
  /** Whether the row `t` is of one of these projects: an id, or a query for ids. */
  isOf(projectIds: number | SQL): SQL;
  /** As many rows as fit in memory when each is as large as it may be. */
  pageRows: number;
  /** Columns that are worked out again on import, and the further fields of the row `t` that this takes. */
  derived?: { columns: string[]; from: Record<string, SQL>; restore(row: Row): Row };
}

function part(table: PgTable, overrides: Partial<Part> = {}): Part {
  const stored = Object.entries(getTableColumns(table)).filter(([, column]) => !column.generated);
  return {
    name: getTableName(table),
    table,
    columns: stored.map(([name]) => name).filter((name) => !overrides.derived?.columns.includes(name)),
    identity: stored.find(([, column]) => column.generatedIdentity)?.[0],
    isOf: (projectIds) => sql`t.project_id in (${projectIds})`,
    pageRows: 1000,
    ...overrides,
  };
}

const ofItsAgents = (projectIds: number | SQL) =>
  sql`t.agent_id in (select id from ${agents} where project_id in (${projectIds}))`;

const searchWords: Part['derived'] = {
  columns: ['words'],
  from: {
    recipients: sql`array(
      select a.name from ${deliveries} d join ${agents} a on a.id = d.agent_id where d.message_id = t.id order by a.id)`,
  },
  restore: ({ recipients, ...message }) => ({
    ...message,
    words: wordsOf(message as MessageRow, recipients as string[]),
  }),
};

/** What an export holds, each table after those that it refers to. */
export const PARTS: Part[] = [
  // Without `deleted`, since a deleted project is never exported.
  part(projectLogs, { columns: ['project_id', 'cursor', 'clock', 'pruned_cursor'] }),
  part(projects, { isOf: (projectIds) => sql`t.id in (${projectIds})` }),
  part(projectNames),
  part(agents),
  part(messages, { pageRows: 100, derived: searchWords }),
  part(deliveries, { isOf: ofItsAgents }),
  part(threads),
  part(questions),
  part(reservations),
  part(requests, { pageRows: 100 }),
  part(checkouts, { pageRows: 20 }),
  part(workplaces),
  part(mergeConflicts, { pageRows: 100 }),
  part(handedCommits, { pageRows: 20 }),
  part(tasks, { pageRows: 50 }),
  part(attempts, { pageRows: 50 }),
  part(claims),
  part(seekers),
  part(progress, { isOf: ofItsAgents }),
  part(events),
];

/** The other tables of the schema, each with the reason. */
export const LEFT_OUT = {
  tokens: 'Restoring a backup would bring revoked tokens back to life.',
  idempotency_keys: 'They serve retries that are under way, and none outlasts a restore.',
  last_releases: 'They serve a release that follows within minutes.',
  unfinished_tasks: 'They serve the releases that follow a task, and no agent works on across a restore.',
  notifications: 'A restore must not tell anyone of old things again.',
  notification_posts: 'They go with their notifications.',
  migrations: 'The importing server has its own.',
};

export const columnList = (columns: string[]): SQL =>
  sql.join(
    columns.map((name) => sql.identifier(name)),
    sql`, `,
  );

export const sequenceOf = ({ name, identity }: Part): SQL =>
  sql`pg_get_serial_sequence(${`agent_mail.${name}`}, ${identity})::regclass`;
