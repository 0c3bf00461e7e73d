/** Removes the rows of deleted projects, which take no more writes. */

import { and, eq, type SQL, sql } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import { agents } from '../agents/tables.ts';
import { checkouts, handedCommits, mergeConflicts, workplaces } from '../checkouts/tables.ts';
import { deleteFrom, select } from '../db/query.ts';
import { PLANNED_APART } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { DELETED_PROJECTS } from '../events/queries.ts';
import { events, projectLogs } from '../events/tables.ts';
import { deliveries, messages, threads } from '../mail/tables.ts';
import { progress } from '../oversight/tables.ts';
import type { CoreServices } from '../projects/call.ts';
import { idempotencyKeys } from '../projects/tables.ts';
import { type Repeating, repeat } from '../repeat.ts';
import { requests, reservations } from '../reservations/tables.ts';
import { attempts, claims, tasks } from '../tasks/tables.ts';
import type { Timings } from '../timings.ts';
import { removeInBatches } from './batches.ts';
import { removePlainRows } from './prune/history.ts';

// The tables that can be large, each before those that it refers to, so that no cascade has much to do.
const BY_AGENT: PgTable[] = [deliveries, progress];
const BY_PROJECT: PgTable[] = [
  ...[events, idempotencyKeys, messages, threads, requests, reservations, attempts, claims, tasks],
  ...[handedCommits, workplaces, mergeConflicts, checkouts, agents],
];
/** Deleting an agent looks into a dozen tables. */
const SMALLEST_BATCH = 20;

// Only a plain index scan marks the entries of removed rows, so that the cascade from each agent need not visit them again.
const NO_BITMAP_SCANS = sql`select set_config('enable_bitmapscan', 'off', true)`;

function rowsIn(table: PgTable, projectId: number): SQL {
  if (BY_PROJECT.includes(table)) return sql`select ctid from ${table} where project_id = ${projectId}`;
  return sql`
    select own.row_id from ${agents} a,
      lateral (select ctid as row_id from ${table} where agent_id = a.id ${PLANNED_APART}) own
    where a.project_id = ${projectId}`;
}

/** Any number of servers may do this at once. It resolves only when no row of the project is left. */
export async function removeRowsOf({ db, feed }: CoreServices, projectId: number): Promise<void> {
  const isItsLog = and(eq(projectLogs.project_id, projectId), eq(projectLogs.deleted, true));
  const lock = select({ id: projectLogs.project_id }).from(projectLogs).where(isItsLog).for('no key update');
  for (const table of [...BY_AGENT, ...BY_PROJECT]) {
    async function removeSome(tx: Transaction, limit: number): Promise<number> {
      tx.queue(NO_BITMAP_SCANS);
      // Another server may have finished, and an import have brought a project with this id back.
      if ((await tx.query(lock)).length === 0) return 0;
      return removePlainRows(table)(tx, sql`${rowsIn(table, projectId)} limit ${limit}`);
    }
    await removeInBatches<Transaction>(feed, (work) => db.transaction(work), removeSome, SMALLEST_BATCH);
  }
  // The cascade takes all that is left.
  await db.transaction((tx) => tx.query(deleteFrom(projectLogs).where(isItsLog)));
}

/** Goes on with the deletions that were cut short. */
export function startFinishingDeletions(services: CoreServices, { finishDeletionsMs }: Timings): Repeating {
  const { db, feed, log } = services;
  async function finishAll() {
    for (const { project_id } of await db.query<{ project_id: number }>(DELETED_PROJECTS))
      await removeRowsOf(services, project_id);
  }
  return repeat(finishDeletionsMs, finishAll, (error) => {
    if (!feed.stopping) log.warn({ err: error }, "Removing a deleted project's rows failed; it will be tried again");
  });
}
