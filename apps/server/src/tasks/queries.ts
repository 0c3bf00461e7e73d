import { AgentMailError, type Instant, LIMITS, shorten, type Task, titleStart } from '@agent-mail/protocol';
import { and, eq, gt, type SQL, sql } from 'drizzle-orm';
import { withCommits } from '../checkouts/handed-commits.ts';
import { select, selectAll, update } from '../db/query.ts';
import { one, type Session } from '../db/session.ts';
import { equalsAsRange, integers } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { timeOrNow } from '../reservations/queries.ts';
import { forgetDependencies } from '../reservations/queue/store.ts';
import { type TaskRow, taskKeys, tasks } from './tables.ts';

export type TaskChanges = { [Column in keyof TaskRow]?: TaskRow[Column] | SQL };

const EXCERPT_LENGTH = 2000;

/** Written out and no parameter, so that a kept plan can use the index of leases. */
export const IN_PROGRESS = sql`${tasks.status} = 'in_progress'`;

export function presentTask({
  project_id: _project,
  claim_token: _token,
  lease_seconds: _lease,
  also_covers: _targets,
  offer_since: _since,
  offer_due_ts: _due,
  offer_held_by: _heldBy,
  offer_known_to: _knownTo,
  sent_back: _sentBack,
  returned_until: _returned,
  unchecked_dependents: _unchecked,
  note,
  ...task
}: TaskRow): Task {
  return note === null ? task : { ...task, note };
}

/** A query for a project's tasks, in id order. */
function tasksWhere(projectId: number, ...conditions: SQL[]) {
  return selectAll()
    .from(tasks)
    .where(and(eq(tasks.project_id, projectId), ...conditions))
    .orderBy(tasks.id);
}

/**
 * A subquery for one task, to join laterally. Given a list of ids or a plain join, a plan that was made for small
 * projects reads all of a project's tasks, and does so again for each row that it is joined to.
 */
export function taskWithId(projectId: SQL | number, id: SQL): SQL {
  return sql`(
    select ctid as row_id, * from ${tasks} where project_id = ${projectId} and ${equalsAsRange(sql`id`, id)}
    order by id limit 1)`;
}

/** The condition for those of a project's tasks whose ids are in an array. Each is looked up alone. */
export function hasIdIn(projectId: number, ids: SQL): SQL {
  return sql`${tasks}.ctid = any(array(
    select found.row_id from unnest(${ids}) wanted, lateral ${taskWithId(projectId, sql`wanted`)} found))`;
}

/** The condition for a project's tasks that depend on any of these. It must stand alone, so that its index is used. */
export function dependsOnAny(projectId: number, ids: number[] | SQL): SQL {
  const wanted = taskKeys(projectId, Array.isArray(ids) ? sql`${integers(ids)}::int[]` : ids);
  return sql`depends_on <> '{}' and ${taskKeys(sql`project_id`, sql`depends_on`)} && ${wanted}`;
}

/**
 * A query for some tasks `t`, of one project or of any, that meet a condition which has a partial index on
 * `project_id`. Without statistics, only the order and the limit keep the planner from reading the whole table.
 */
export function rareTasks(condition: SQL, limit: number, projectId?: SQL | number): SQL {
  const inProject = projectId === undefined ? undefined : equalsAsRange(sql`project_id`, projectId);
  return sql`
    select project_id, id from ${tasks} t where ${and(condition, inProject)}
    order by project_id limit ${sql.raw(String(limit))}`;
}

export function selectTasks(session: Session, projectId: number, ids: number[]): Promise<TaskRow[]> {
  return session.query(
    selectAll()
      .from(tasks)
      .where(hasIdIn(projectId, integers(ids)))
      .orderBy(tasks.id),
  );
}

export function noSuchTask(ids: number[]): AgentMailError {
  return new AgentMailError(
    'task_not_found',
    `There is no task ${ids.slice(0, 10).join(', ')} in this project. Take the id from list_tasks.`,
  );
}

export async function requireTask(session: Session, projectId: number, id: number): Promise<TaskRow> {
  const [task] = await selectTasks(session, projectId, [id]);
  if (!task) throw noSuchTask([id]);
  return task;
}

/** For a write that may only be made on the task as its caller saw it. */
export function requireUnchanged(task: TaskRow, seenTs: Instant | undefined): void {
  if (seenTs === undefined || seenTs === task.updated_ts) return;
  throw new AgentMailError(
    'task_changed',
    `Task ${task.id} has changed since you read it, and is ${task.status}, so nothing was done. Read it again, then decide.`,
    { updated_ts: task.updated_ts },
  );
}

/** A task as callers see it. */
export async function readWholeTask(session: Session, projectId: number, id: number): Promise<Task> {
  return one(withCommits(session, projectId, [presentTask(await requireTask(session, projectId, id))]));
}

/** The tasks on which an agent has a lease that has not run out. */
export function selectOwnedBy(session: Session, projectId: number, owner: string, now?: Instant): Promise<TaskRow[]> {
  return session.query(
    tasksWhere(projectId, IN_PROGRESS, eq(tasks.owner, owner), gt(tasks.lease_expires_ts, timeOrNow(now))),
  );
}

export function selectAwaitingReview(session: Session, projectId: number, reviewer: string) {
  return session.query(
    select({ id: tasks.id, subject: tasks.subject })
      .from(tasks)
      .where(and(eq(tasks.project_id, projectId), sql`${tasks.status} = 'in_review'`, eq(tasks.reviewer, reviewer)))
      .orderBy(tasks.id)
      .limit(LIMITS.page),
  );
}

/** Values that are undefined stay as they are. */
export function saveTask(tx: ProjectWrite, id: number, values: Partial<TaskRow>): Promise<TaskRow> {
  return one(tx.query(changeTasks(tx, [id], values).returning()));
}

export function saveTasks(tx: ProjectWrite, ids: number[], values: TaskChanges): void {
  tx.queue(changeTasks(tx, ids, values));
}

function changeTasks(tx: ProjectWrite, ids: number[], values: TaskChanges) {
  if (values.status !== undefined && values.status !== 'in_progress') forgetDependencies(tx, ids);
  // A task is kept for its last owner only until its status or assignee is next set.
  const endsReturn = values.status !== undefined || values.assignee !== undefined;
  return update(tasks)
    .set({ ...(endsReturn && { returned_until: null }), ...values, updated_ts: tx.now })
    .where(hasIdIn(tx.projectId, integers(ids)));
}

// The server repeats a task's subject only after this or `titleStart`, which is how redaction finds it.
export const reasonStart = (taskId: number) => `task ${taskId}: `;

/** The task's name in mail and refusals. */
export function titleOf({ id, subject }: Pick<TaskRow, 'id' | 'subject'>): string {
  return `${titleStart(id)}${subject})`;
}

/** The starts of a result and an error, for mail to quote. */
export function excerptsOf({ result, error }: Pick<TaskRow, 'result' | 'error'>): string[] {
  return [result, error].flatMap((text) => (text?.trim() ? [shorten(text, EXCERPT_LENGTH)] : []));
}
