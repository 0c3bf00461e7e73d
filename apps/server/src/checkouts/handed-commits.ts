/** The commits that agents have handed over, and whether they have reached the base. */

import { type CallerCheckout, type CommitReport, fields, LIMITS, type Task } from '@agent-mail/protocol';
import { and, desc, eq, gt, sql } from 'drizzle-orm';
import { deleteFrom, select, selectAll, update } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { insertRows, isAnyOf, texts } from '../db/sql.ts';
import { digest } from '../digest.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { keysToStore } from './search-keys.ts';
import { type CheckoutRow, type HandedCommitRow, handedCommits } from './tables.ts';
import { A_WEEK_AGO } from './workplaces.ts';

export const keyOfTask = (taskId: number) => `task ${taskId}`;

export const hasKeys = (projectId: number, keys: string[]) =>
  and(eq(handedCommits.project_id, projectId), isAnyOf(handedCommits.key, texts(keys)));

export interface HandedWork {
  agentName: string;
  commit: string;
  patterns: string[];
  taskId: number | null;
  /** Some of the work is not committed. */
  partial: boolean;
  /** Where the commit was made, if it is the head of the caller's checkout. */
  from?: CallerCheckout;
  /** That checkout's report, if it is of this commit. */
  report?: CheckoutRow;
}

/** A `commit` that is no hash cannot be looked up, and stays a mere text in the handover. */
export async function recordHandedCommit(tx: ProjectWrite, work: HandedWork): Promise<void> {
  const commit = fields.commitHash.safeParse(work.commit.trim().toLowerCase()).data;
  if (!commit) return;
  const key = work.taskId === null ? digest([commit, work.agentName]) : keyOfTask(work.taskId);
  const [earlier] = await tx.query(
    deleteFrom(handedCommits)
      .where(hasKeys(tx.projectId, [key]))
      .returning(),
  );
  const same = earlier?.commit === commit ? earlier : undefined;
  const patterns = [...new Set([...work.patterns, ...(earlier?.patterns ?? [])])].slice(0, LIMITS.patterns);
  const files = work.report?.committed ?? same?.files ?? [];
  // On the base branch itself, a commit has nowhere further to go.
  const isTipOfBase = work.report?.base_commit === commit;
  const comparedWithBase = work.report && (isTipOfBase || work.report.committed.length > 0) ? work.report : undefined;
  const row: HandedCommitRow = {
    project_id: tx.projectId,
    key,
    commit,
    branch: work.from?.branch ?? same?.branch ?? null,
    agent_name: work.agentName,
    task_id: work.taskId,
    clone: work.from?.clone ?? same?.clone ?? null,
    checkout: work.from?.path ?? same?.checkout ?? null,
    patterns,
    files,
    search_keys: keysToStore(files, patterns),
    checked_base: comparedWithBase?.base_commit ?? same?.checked_base ?? null,
    checked_branch: comparedWithBase?.base_branch ?? same?.checked_branch ?? null,
    merged_as: comparedWithBase ? (isTipOfBase ? commit : null) : (same?.merged_as ?? null),
    partial: work.partial,
    abandoned: false,
    handed_ts: tx.now,
  };
  tx.queue(insertRows(handedCommits, [row]));
}

/** A task that is reopened is unfinished again. */
export function forgetCommitOfTask(tx: ProjectWrite, taskId: number): void {
  tx.queue(deleteFrom(handedCommits).where(hasKeys(tx.projectId, [keyOfTask(taskId)])));
}

export async function storeCommitReports(tx: ProjectWrite, clone: string, reports: CommitReport[]): Promise<void> {
  if (reports.length === 0) return;
  const byKey = new Map(reports.map((report) => [report.key, report]));
  for (const stored of await tx.query(
    selectAll()
      .from(handedCommits)
      .where(hasKeys(tx.projectId, [...byKey.keys()])),
  )) {
    const report = byKey.get(stored.key);
    // A task may have handed over another commit since the scanner asked.
    if (report?.was !== stored.commit) continue;
    const { commit, branch, base, merged_as } = report;
    // What a merged commit changed can no longer be read off against the base.
    const files = report.files?.length ? report.files : stored.files;
    const values = {
      commit,
      checked_base: base.commit,
      checked_branch: base.branch,
      merged_as,
      files,
      search_keys: keysToStore(files, stored.patterns),
    };
    // Another clone can only tell that the commit has landed, and only if it has the same base.
    const isOwn = (stored.clone ?? clone) === clone;
    if (!isOwn && (!merged_as || (stored.checked_branch ?? base.branch) !== base.branch)) continue;
    const own = isOwn && { clone, branch, abandoned: report.abandoned };
    tx.queue(
      update(handedCommits)
        .set({ ...values, ...own })
        .where(hasKeys(tx.projectId, [stored.key])),
    );
    if (merged_as && !stored.merged_as && !stored.partial && stored.task_id !== null) {
      tx.emit('task.merged', stored.agent_name, { task_id: stored.task_id, commit });
    }
  }
}

/** Written out and with no parameter, so that the index of such rows is used. */
export const OF_UNMERGED_TASK = sql`${handedCommits.task_id} is not null and ${handedCommits.merged_as} is null`;

/** What scanners check: the commits of the last week, and those of tasks for as long as they are not merged. */
export async function selectFollowedCommits(session: Session, projectId: number) {
  const {
    key,
    commit,
    branch,
    clone,
    checkout,
    checked_base,
    checked_branch,
    merged_as,
    abandoned,
    handed_ts,
    project_id,
  } = handedCommits;
  const newest = (condition: ReturnType<typeof and>) =>
    session.query(
      select({ key, commit, branch, clone, checkout, checked_base, checked_branch, merged_as, abandoned })
        .from(handedCommits)
        .where(and(eq(project_id, projectId), condition))
        .orderBy(desc(handed_ts))
        .limit(LIMITS.followedCommits / 2),
    );
  const rows = (await Promise.all([newest(gt(handed_ts, A_WEEK_AGO)), newest(OF_UNMERGED_TASK)])).flat();
  return [...new Map(rows.map((row) => [row.key, row])).values()];
}

/** Adds `commit`, `branch` and `merged` to the tasks, completed or in review, that have handed a commit over. */
export async function withCommits<One extends Pick<Task, 'id' | 'status' | 'commit' | 'branch' | 'merged'>>(
  session: Session,
  projectId: number,
  tasks: One[],
): Promise<One[]> {
  const keys = tasks
    .filter(({ status }) => status === 'completed' || status === 'in_review')
    .map(({ id }) => keyOfTask(id));
  if (keys.length === 0) return tasks;
  const { task_id, commit, branch, checked_base, merged_as, partial } = handedCommits;
  const rows = await session.query(
    select({ task_id, commit, branch, checked_base, merged_as, partial })
      .from(handedCommits)
      .where(hasKeys(projectId, keys)),
  );
  const byTask = new Map(rows.map((row) => [row.task_id, row]));
  return tasks.map((task) => {
    const row = byTask.get(task.id);
    if (!row) return task;
    const isKnown = row.checked_base !== null && !(row.partial && row.merged_as);
    const merged = isKnown && { merged: row.merged_as !== null };
    return { ...task, commit: row.commit, ...(row.branch && { branch: row.branch }), ...merged };
  });
}
