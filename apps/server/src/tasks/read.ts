import { sql } from 'drizzle-orm';
import { requireAgent } from '../agents/roster.ts';
import type { Handler } from '../call.ts';
import { toPage } from '../db/session.ts';
import { andIf } from '../db/sql.ts';
import { selectAbridged } from './abridged.ts';
import { settleLeasesIfDue } from './leases.ts';
import { presentTask, requireTask } from './queries.ts';

export const listTasks: Handler<'list_tasks'> = async (input, call) => {
  const { db, project } = call;
  const assignee = input.assignee === undefined ? undefined : (await requireAgent(db, project.id, input.assignee)).name;
  await settleLeasesIfDue(call);
  const filters = sql`and id > ${input.after_id ?? 0}::bigint
    ${andIf(input.status, sql`status = ${input.status}`)}
    ${andIf(assignee, sql`assignee = ${assignee}`)}
    ${andIf(input.ready !== undefined, sql`ready = ${input.ready}`)}`;
  return toPage(await selectAbridged(db, project.id, filters, input.limit + 1), input.limit);
};

export const readTask: Handler<'read_task'> = async (input, call) => {
  await settleLeasesIfDue(call);
  return { task: presentTask(await requireTask(call.db, call.project.id, input.task_id)) };
};
