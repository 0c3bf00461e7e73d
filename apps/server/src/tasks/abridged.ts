import { shorten, type Task } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';
import { integers } from '../db/sql.ts';
import { presentTask, selectTasks } from './queries.ts';
import { tasks } from './tables.ts';

const LENGTH = 300;
const LONG_TEXTS = ['description', 'result', 'error'] as const;
const WHOLE_DEPENDENCIES_BYTES = 4 * 1024 * 1024;

// Long texts are cut in the database, so that a page of large results never reaches the server.
const COLUMNS = sql.raw(`id, subject, status, ready, creator, assignee, pinned, role, depends_on, ready_when, paths,
  thread_id, owner, attempt, max_attempts, lease_expires_ts, created_ts, updated_ts,
  ${LONG_TEXTS.map((column) => `left(${column}, ${LENGTH + 2}) as ${column}`).join(', ')},
  case when length(evidence::text) <= ${LENGTH} then evidence end as evidence,
  length(evidence::text) > ${LENGTH} as truncated`);

function abridge({ truncated, ...task }: Task): Task {
  const long = LONG_TEXTS.filter((column) => (task[column]?.length ?? 0) > LENGTH);
  for (const column of long) task[column] = shorten(task[column] ?? '', LENGTH);
  return truncated || long.length > 0 ? { ...task, truncated: true } : task;
}

/** Tasks in id order, with their long texts shortened. `filters` is empty or starts with `and`. */
export async function selectAbridged(
  session: Session,
  projectId: number,
  filters: SQL,
  limit: number,
): Promise<Task[]> {
  const rows = await session.query<Task>(sql`
    select ${COLUMNS} from ${tasks} where project_id = ${projectId} ${filters} order by id limit ${limit}`);
  return rows.map(abridge);
}

/** The tasks that another depends on: whole, until they fill a few megabytes. */
export async function selectDependencies(session: Session, projectId: number, ids: number[]): Promise<Task[]> {
  if (ids.length === 0) return [];
  const sizes = await session.query<{ id: number; bytes: number }>(sql`
    select id, sum(octet_length(concat(description, result, error, evidence))) over (order by id) as bytes
    from ${tasks} where project_id = ${projectId} and id = any(${integers(ids)})`);
  const fitting = sizes.filter(({ bytes }) => bytes <= WHOLE_DEPENDENCIES_BYTES).map(({ id }) => id);
  const [whole, rest] = await Promise.all([
    selectTasks(session, projectId, fitting),
    selectAbridged(
      session,
      projectId,
      sql`and id = any(${integers(ids.filter((id) => !fitting.includes(id)))})`,
      ids.length,
    ),
  ]);
  return [...whole.map(presentTask), ...rest];
}
