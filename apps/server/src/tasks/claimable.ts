/** Who may take which task. A claim and the mail about ready work both go by these rules. */

import { AgentMailError } from '@agent-mail/protocol';
import { eq, type SQL, sql } from 'drizzle-orm';
import { lowerCase } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { NestedProject } from '../projects/nested.ts';
import { anchorsOf, type HeldRow, type ReservationRequest } from '../reservations/conflicts.ts';
import { type Admission, loadAdmission } from '../reservations/queue/admission.ts';
import { selectRequests } from '../reservations/queue/requests.ts';
import { endRequests } from '../reservations/queue/review.ts';
import type { Refused } from '../reservations/queue/store.ts';
import { requests } from '../reservations/tables.ts';
import { tasks } from './tables.ts';
import { patternsOfTask, type TaskPaths } from './task-paths.ts';

/** The task is the agent's own, or it is unassigned and of the agent's role or of none. Nobody does what it reviews. */
export function isFor({ name, role }: { name: SQL | string; role: SQL | string | null }): SQL {
  return sql`(${tasks.assignee} = ${name}
    or ${tasks.assignee} is null and ${tasks.reviewer} is distinct from ${name} and (${tasks.role} is null or ${lowerCase(tasks.role)} = ${lowerCase(role)}))`;
}

export const requestFor = (agentName: string, task: TaskPaths & { id: number }): ReservationRequest => ({
  agentName,
  patterns: patternsOfTask(task),
  exclusive: true,
  taskId: task.id,
});

export const admissionFor = (tx: ProjectWrite, some: TaskPaths[], nested?: NestedProject[]) =>
  loadAdmission(tx, { anchors: anchorsOf(some.flatMap(patternsOfTask)), nested });

/** A task whose files are not free. Paths that are too costly to compare count as held, with no `by`. */
export interface HeldTask {
  id: number;
  by?: HeldRow;
  refused?: Refused;
}

/** What keeps the agent from the task's files, if anything does. */
export async function findHold(
  agentName: string,
  task: TaskPaths & { id: number },
  admission: Admission,
): Promise<HeldTask | undefined> {
  const request = requestFor(agentName, task);
  try {
    const clashes = await admission.clashesOf(request);
    if (clashes.length === 0) return undefined;
    return {
      id: task.id,
      by: clashes[0]?.holders[0]?.row,
      refused: { request, clashes, live: admission.live, anyTask: true },
    };
  } catch (error) {
    if (error instanceof AgentMailError && error.code === 'too_large') return { id: task.id };
    throw error;
  }
}

/** For when a task is taken or changed. A claim that still wants it is woken by the task's event, and asks again. */
export async function endRequestsFor(tx: ProjectWrite, taskId: number): Promise<void> {
  endRequests(tx, await selectRequests(tx, eq(requests.task_id, taskId)), 'task_changed');
}
