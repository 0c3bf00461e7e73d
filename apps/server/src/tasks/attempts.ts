/** A task's row has only its latest outcome. Its attempts keep every one, and only redaction and pruning remove any. */

import { type Attempt, type AttemptOutcome, LIMITS, type Task } from '@agent-mail/protocol';
import { and, eq, type SQL, sql } from 'drizzle-orm';
import { keyOfTask } from '../checkouts/handed-commits.ts';
import { handedCommits } from '../checkouts/tables.ts';
import { insertInto, selectAll, update } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { asBigint, equalsAsRange, integers } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type AttemptRow, attempts } from './tables.ts';

type AttemptChanges = { [Column in keyof AttemptRow]?: AttemptRow[Column] | SQL };

const LISTED_BYTES = 4 * 1024 * 1024;

/** A subquery for a task's latest attempt, to join laterally. */
export function lastAttemptOf(projectId: SQL | number, taskId: SQL | number): SQL {
  return sql`(
    select ctid as row_id, * from ${attempts} where project_id = ${projectId} and ${equalsAsRange(sql`task_id`, taskId)}
    order by task_id desc, number desc limit 1)`;
}

const isLastOf = (projectId: number, taskIds: number[]) => sql`${attempts}.ctid = any(array(
  select latest.row_id from unnest(${integers(taskIds)}) wanted, lateral ${lastAttemptOf(projectId, sql`wanted`)} latest))`;

export function addAttempt(tx: ProjectWrite, task_id: number, values: AttemptChanges & { agent_name: string }): void {
  const number = sql`coalesce((select number from ${lastAttemptOf(tx.projectId, task_id)} latest), 0) + 1`;
  tx.queue(insertInto(attempts).values({ ...values, project_id: tx.projectId, task_id, number }));
}

export function saveLastAttempts(tx: ProjectWrite, taskIds: number[], values: AttemptChanges): void {
  if (taskIds.length > 0) tx.queue(update(attempts).set(values).where(isLastOf(tx.projectId, taskIds)));
}

/** For tasks that were in progress until this write. */
export function endAttempts(
  tx: ProjectWrite,
  some: { id: number }[],
  outcome: AttemptOutcome,
  values: AttemptChanges = {},
): void {
  saveLastAttempts(
    tx,
    some.map(({ id }) => id),
    { ...values, outcome, ended_ts: tx.now },
  );
}

/** Copies the commit that the task has handed over, if any, to its latest attempt. */
export function keepHandedCommit(tx: ProjectWrite, taskId: number): void {
  tx.queue(sql`
    update ${attempts} set commit = handed.commit, branch = handed.branch from ${handedCommits} handed
    where handed.project_id = ${tx.projectId} and handed.key = ${keyOfTask(taskId)} and ${isLastOf(tx.projectId, [taskId])}`);
}

export async function findLastAttempt(tx: ProjectWrite, taskId: number): Promise<AttemptRow | undefined> {
  return (
    await tx.query(
      selectAll()
        .from(attempts)
        .where(isLastOf(tx.projectId, [taskId])),
    )
  )[0];
}

export function presentAttempt(row: AttemptRow): Attempt {
  const { number, agent_name, started_ts, ended_ts, outcome, result, error, evidence, commit, branch } = row;
  const attempt: Attempt = { number, agent_name, started_ts, ended_ts, outcome, result, error, evidence };
  if (commit) attempt.commit = commit;
  if (branch) attempt.branch = branch;
  if (row.verdict && row.reviewed_by && row.reviewed_ts)
    attempt.review = { verdict: row.verdict, by: row.reviewed_by, note: row.review_note, ts: row.reviewed_ts };
  if (row.reopened_by && row.reopened_ts)
    attempt.reopened = { by: row.reopened_by, note: row.reopen_note, ts: row.reopened_ts };
  return attempt;
}

/** A task's latest attempts up to the number `last`, oldest first. They are whole, and stop at a few megabytes. */
export async function selectAttempts(
  session: Session,
  projectId: number,
  task: Task,
  last = Number.MAX_SAFE_INTEGER,
): Promise<Attempt[]> {
  const ofTask = and(eq(attempts.project_id, projectId), eq(attempts.task_id, task.id));
  // Measuring a text unpacks it, so the walk goes back one attempt at a time.
  const rows = await session.query<AttemptRow & { is_latest: boolean }>(sql`
    with recursive listed(number, count, bytes) as (
      select least(coalesce(max(number), 0), ${asBigint(last)})::int + 1, 0, 0 from ${attempts} where ${ofTask}
      union all
      select listed.number - 1, count + 1, bytes + (
        select octet_length(concat(result, error, evidence)) from ${attempts} where ${ofTask} and number = listed.number - 1)
      from listed where listed.number > 1 and count < ${LIMITS.attempts} and bytes < ${LISTED_BYTES})
    select *, number = (select max(number) from ${attempts} where ${ofTask}) as is_latest from ${attempts}
    where ${ofTask} and number >= (select min(number) from listed) and number <= ${asBigint(last)} order by number`);
  // The task follows its commit through a late release or a rebase.
  return rows.map((row) =>
    presentAttempt(row.is_latest && task.commit ? { ...row, commit: task.commit, branch: task.branch ?? null } : row),
  );
}
