import { shorten, type Task } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { requireAgent } from '../agents/roster.ts';
import type { Handler } from '../call.ts';
import { toPage } from '../db/session.ts';
import { andIf } from '../db/sql.ts';
import { settleLeasesIfDue } from './leases.ts';
import { presentTask, requireTask } from './queries.ts';
import { tasks } from './tables.ts';

const LISTED_LENGTH = 300;
const LONG_TEXTS = ['description', 'result', 'error'] as const;

// Long texts are cut in the database, so that a page of large results never reaches the server.
const LISTED_COLUMNS =
  sql.raw(`id, subject, status, ready, creator, assignee, pinned, role, depends_on, ready_when, paths,
  thread_id, owner, attempt, max_attempts, lease_expires_ts, created_ts, updated_ts,
  ${LONG_TEXTS.map((column) => `left(${column}, ${LISTED_LENGTH + 2}) as ${column}`).join(', ')},
  case when length(evidence::text) <= ${LISTED_LENGTH} then evidence end as evidence,
  length(evidence::text) > ${LISTED_LENGTH} as truncated`);

function abridge({ truncated, ...task }: Task): Task {
  const long = LONG_TEXTS.filter((column) => (task[column]?.length ?? 0) > LISTED_LENGTH);
  for (const column of long) task[column] = shorten(task[column] ?? '', LISTED_LENGTH);
  return truncated || long.length > 0 ? { ...task, truncated: true } : task;
}

export const listTasks: Handler<'list_tasks'> = async (input, call) => {
  const { db, project } = call;
  const assignee = input.assignee === undefined ? undefined : (await requireAgent(db, project.id, input.assignee)).name;
  await settleLeasesIfDue(call);
  const rows = await db.query<Task>(sql`
    select ${LISTED_COLUMNS} from ${tasks} where project_id = ${project.id} and id > ${input.after_id ?? 0}::bigint
      ${andIf(input.status, sql`status = ${input.status}`)}
      ${andIf(assignee, sql`assignee = ${assignee}`)}
      ${andIf(input.ready !== undefined, sql`ready = ${input.ready}`)}
    order by id limit ${input.limit + 1}`);
  return toPage(rows.map(abridge), input.limit);
};

export const readTask: Handler<'read_task'> = async (input, call) => {
  await settleLeasesIfDue(call);
  return { task: presentTask(await requireTask(call.db, call.project.id, input.task_id)) };
};
