import { shorten, type Task } from '@agent-mail/protocol';
import { getTableColumns, type SQL, sql } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import { withCommits } from '../checkouts/handed-commits.ts';
import { select } from '../db/query.ts';
import { one, type Session, toPage } from '../db/session.ts';
import { integers } from '../db/sql.ts';
import { PATH_BYTES, selectFitting } from './page.ts';
import { hasIdIn, presentTask, selectTasks, taskWithId } from './queries.ts';
import { type TaskRow, tasks } from './tables.ts';

const LENGTH = 300;
const LONG_TEXTS = ['description', 'result', 'error', 'note'] as const;
const WHOLE_DEPENDENCIES_BYTES = 4 * 1024 * 1024;
const PAGE_PATH_BYTES = 256 * 1024;

// Long texts are cut in the database, so that a page of large results never reaches the server.
const startOf = <Text extends string | null>(column: PgColumn) => sql<Text>`left(${column}, ${LENGTH + 2})`;
// Its stored size is known without unpacking it, and a character takes at most four bytes.
const EVIDENCE_FITS = sql`case when pg_column_size(evidence) > ${LENGTH * 4 + 4} then false else length(evidence::text) <= ${LENGTH} end`;
const COLUMNS = {
  ...getTableColumns(tasks),
  description: startOf<string>(tasks.description),
  result: startOf<string | null>(tasks.result),
  error: startOf<string | null>(tasks.error),
  note: startOf<string | null>(tasks.note),
  evidence: sql<Task['evidence']>`case when ${EVIDENCE_FITS} then evidence end`,
  evidenceLeftOut: sql<boolean | null>`not ${EVIDENCE_FITS}`,
};

const abridgedWhere = (condition: SQL | undefined) => select(COLUMNS).from(tasks).where(condition).orderBy(tasks.id);

function presentAbridged({ evidenceLeftOut, ...row }: TaskRow & { evidenceLeftOut: boolean | null }): Task {
  const task = presentTask(row);
  const long = LONG_TEXTS.filter((column) => (task[column]?.length ?? 0) > LENGTH);
  for (const column of long) task[column] = shorten(task[column] ?? '', LENGTH);
  return evidenceLeftOut || long.length > 0 ? { ...task, truncated: true } : task;
}

/** A page of tasks in id order, with their long texts shortened. `condition` must keep to the project. */
export async function selectAbridgedPage(
  session: Session,
  projectId: number,
  condition: SQL | undefined,
  limit: number,
): Promise<{ items: Task[]; has_more: boolean }> {
  const wanted = abridgedWhere(condition).limit(limit + 1);
  const { rows, isCut } = await selectFitting(session, wanted, { size: PATH_BYTES, most: PAGE_PATH_BYTES });
  const { items, has_more } = toPage(rows, limit);
  return { items: await withCommits(session, projectId, items.map(presentAbridged)), has_more: has_more || isCut };
}

/** How many of the tasks fit whole. Measuring a text unpacks it, so this stops at the first that does not fit. */
async function countFitting(session: Session, projectId: number, ids: number[]): Promise<number> {
  const fitting = sql`
    with recursive sized(count, bytes) as (
      select 0, 0 union all
      select count + 1, bytes + octet_length(concat(description, result, error, evidence))
      from sized, lateral ${taskWithId(projectId, sql`(${integers(ids)})[count + 1]`)} task
      where bytes <= ${WHOLE_DEPENDENCIES_BYTES})
    select max(count) as count from sized where bytes <= ${WHOLE_DEPENDENCIES_BYTES}`;
  return (await one(session.query<{ count: number }>(fitting))).count;
}

/** The tasks that another depends on: whole, until they fill a few megabytes. */
export async function selectDependencies(session: Session, projectId: number, dependsOn: number[]): Promise<Task[]> {
  if (dependsOn.length === 0) return [];
  const ids = dependsOn.toSorted((a, b) => a - b);
  const fitting = await countFitting(session, projectId, ids);
  const [whole, rest] = await Promise.all([
    selectTasks(session, projectId, ids.slice(0, fitting)),
    session.query(abridgedWhere(hasIdIn(projectId, integers(ids.slice(fitting))))),
  ]);
  return withCommits(session, projectId, [...whole.map(presentTask), ...rest.map(presentAbridged)]);
}
