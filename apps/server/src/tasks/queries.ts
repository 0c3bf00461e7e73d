import { AgentMailError, type Instant, type Task } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { one, type Session } from '../db/session.ts';
import { assign, integers } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { timeOr } from '../reservations/queries.ts';
import { type TaskRow, tasks } from './tables.ts';

export function presentTask({
  project_id: _project,
  claim_token: _token,
  lease_seconds: _lease,
  ...task
}: TaskRow): Task {
  return task;
}

export function selectTasks(session: Session, projectId: number, ids: number[]): Promise<TaskRow[]> {
  return session.query(
    sql`select * from ${tasks} where project_id = ${projectId} and id = any(${integers(ids)}) order by id`,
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

/** The tasks on which an agent has a lease that has not run out. */
export function selectOwnedBy(session: Session, projectId: number, owner: string, now?: Instant): Promise<TaskRow[]> {
  return session.query(sql`
    select * from ${tasks}
    where project_id = ${projectId} and status = 'in_progress' and owner = ${owner} and lease_expires_ts > ${timeOr(now)}
    order by id`);
}

export function saveTask(tx: ProjectWrite, id: number, values: Partial<TaskRow>): Promise<TaskRow> {
  return one(
    tx.query(sql`
      update ${tasks} set ${assign(tasks, { ...values, updated_ts: tx.now })}
      where project_id = ${tx.projectId} and id = ${id} returning *`),
  );
}

/** The task's name in mail and refusals. */
export function titleOf({ id, subject }: Pick<TaskRow, 'id' | 'subject'>): string {
  return `Task ${id} (${subject})`;
}
