import { requireAgent } from '../agents/queries.ts';
import { insertRows } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Handler } from '../projects/call.ts';
import { checkDetails, newTaskRow, nextTaskId } from './details.ts';
import { settleLeases } from './leases.ts';
import { newOffer } from './offers.ts';
import { presentTask } from './queries.ts';
import { announceNewTasks } from './readiness.ts';
import { type TaskRow, tasks } from './tables.ts';
import { cleanPaths } from './task-paths.ts';
import { withTaskWaits } from './waits-for.ts';

/** A task with no dependencies is stored as ready, since changing the row afterwards would cost as much again. */
function readyIfFree(tx: ProjectWrite, task: TaskRow): TaskRow {
  if (task.depends_on.length > 0) return task;
  return { ...task, ready: true, ...(!task.assignee && newOffer(tx, task.creator)) };
}

/** Stores and announces new tasks. Returns the ids of those that are ready. */
export function insertTasks(tx: ProjectWrite, given: TaskRow[]): Promise<number[]> {
  const rows = given.map((task) => readyIfFree(tx, task));
  tx.queue(insertRows(tasks, rows));
  for (const { id, creator, assignee, role } of rows) tx.emit('task.created', creator, { task_id: id, assignee, role });
  return announceNewTasks(tx, rows);
}

export const createTask: Handler<'create_task'> = async (
  { project_key: _key, agent_name, links, ...details },
  call,
) => {
  const paths = await cleanPaths(call, details.paths, links);
  const result = await call.write(async (tx) => {
    const [creator, id] = await Promise.all([
      requireAgent(tx, tx.projectId, agent_name),
      nextTaskId(tx),
      settleLeases(tx),
    ]);
    const { values, warnings } = await checkDetails(tx, call, { ...details, ...paths });
    const task = newTaskRow(tx, { ...values, id, creator: creator.name, subject: details.subject });
    const ready = (await insertTasks(tx, [task])).includes(id);
    return { task: presentTask({ ...task, ready }), warnings };
  });
  return withTaskWaits(call, result);
};
