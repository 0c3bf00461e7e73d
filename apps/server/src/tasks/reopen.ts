/** Puts a task that has ended, or that is claimed or in review, back in the pool. */

import { sql } from 'drizzle-orm';
import { forgetCommitOfTask } from '../checkouts/handed-commits.ts';
import { forgetLastRelease } from '../checkouts/last-release.ts';
import { noteUnfinishedTasks } from '../checkouts/unfinished-tasks.ts';
import { PLANNED_APART } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { everyoneBut, sendSystemMail } from '../mail/system-mail.ts';
import { heldTexts } from '../reservations/conflicts.ts';
import { retractHandovers } from '../reservations/handovers.ts';
import { type ReservationRow, reservations } from '../reservations/tables.ts';
import { keepHandedCommit, lastAttemptOf, saveLastAttempts } from './attempts.ts';
import { NO_OUTCOME } from './details.ts';
import { freeTaskFiles, loseClaims, requeue } from './leases.ts';
import { dependsOnAny, titleOf } from './queries.ts';
import { type TaskRow, tasks } from './tables.ts';
import { textsOfTask } from './task-paths.ts';

/** One call of `update_task`. */
export interface Edit {
  task: TaskRow;
  actor: string;
  /** The columns that it sets, apart from the status. */
  values: Partial<TaskRow>;
  note?: string;
}

const LISTED_TASKS = 20;

/** What the last attempt held at any time, and what the task names now. None, if that attempt held nothing. */
async function pathsWorkedOn(tx: ProjectWrite, task: TaskRow): Promise<string[]> {
  const since = sql`(select coalesce(started_ts, ended_ts) from ${lastAttemptOf(tx.projectId, task.id)} latest)`;
  const rows = await tx.query<Pick<ReservationRow, 'path_pattern' | 'also_covers'>>(sql`
    select path_pattern, also_covers from ${reservations}
    where project_id = ${tx.projectId} and task_id = ${task.id} and released_ts >= ${since}`);
  return rows.length > 0 ? [...new Set([...rows.flatMap(heldTexts), ...textsOfTask(task)])] : [];
}

/** The commit that the task handed over stays in its attempt, and nobody is advised to merge it any more. */
export async function withdrawHandover(tx: ProjectWrite, task: TaskRow): Promise<void> {
  if (!task.owner || (task.status !== 'completed' && task.status !== 'in_review')) return;
  keepHandedCommit(tx, task.id);
  forgetCommitOfTask(tx, task.id);
  const completedTs = sql`(select ended_ts from ${lastAttemptOf(tx.projectId, task.id)} latest)`;
  retractHandovers(tx, task.id, completedTs, 'This was withdrawn since, so do not merge it.');
  forgetLastRelease(tx, task.owner);
  noteUnfinishedTasks(tx, new Map([[task.owner, await pathsWorkedOn(tx, task)]]));
}

/** The owners of the tasks that have started on top of this one, each with the first few of those. */
function selectBuilders(tx: ProjectWrite, taskId: number) {
  return tx.query<{ owner: string; ids: number[] }>(sql`
    select owner, (array_agg(id order by id))[1:${LISTED_TASKS}::int] as ids
    from (select id, owner, status from ${tasks} where ${dependsOnAny(tx.projectId, [taskId])} ${PLANNED_APART}) dependent
    where owner is not null and status in ('in_progress', 'in_review', 'completed') group by owner order by owner`);
}

async function tellOfReopening(tx: ProjectWrite, { task, actor, note }: Edit): Promise<void> {
  const builders = (await selectBuilders(tx, task.id)).filter(({ owner }) => owner !== actor);
  const inReview = task.status === 'in_review' ? [task.owner, task.reviewer] : [];
  const others = everyoneBut(actor, [task.creator, ...inReview]).filter(
    (name) => !builders.some(({ owner }) => owner === name),
  );
  const mail = { subject: `${titleOf(task)} was reopened`, thread_id: task.thread_id, quoted_task_id: task.id };
  const body = [`${actor} reopened task ${task.id}, which was ${task.status}.`, { quote: note }];
  await sendSystemMail(tx, [
    { ...mail, to: others, body, importance: 'normal' },
    ...builders.map(({ owner, ids }) => ({
      ...mail,
      to: [owner],
      body: [...body, `Your task ${ids.join(', ')} built on it. Check whether that work still holds.`],
    })),
  ]);
}

export async function reopen(tx: ProjectWrite, edit: Edit): Promise<void> {
  const { task, actor, values, note } = edit;
  const claimed = task.status === 'in_progress';
  if (claimed) await freeTaskFiles(tx, task, { cause: 'revoked', by: actor });
  await withdrawHandover(tx, task);
  saveLastAttempts(tx, [task.id], { reopened_by: actor, reopen_note: note ?? null, reopened_ts: tx.now });
  const assignee = 'assignee' in values ? values.assignee : claimed && !task.pinned ? null : task.assignee;
  await requeue(tx, [{ ...task, owner: claimed ? task.owner : null, by: actor }], 'reopened', {
    ...values,
    ...NO_OUTCOME,
    assignee,
    note,
  });
  if (!claimed) return tellOfReopening(tx, edit);
  const why = [`${actor} took the task back.`, { quote: note }];
  await loseClaims(tx, 'taken_back', [{ task, what: 'is pending again', why }], actor);
}
