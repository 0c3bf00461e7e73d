/** The tasks that were worked on in a period, each with its attempts. */
import {
  type Instant,
  LIMITS,
  type ReportedAttempt,
  type ReportedTask,
  secondsBetween,
  shorten,
} from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { withCommits } from '../checkouts/handed-commits.ts';
import { one } from '../db/session.ts';
import { integers } from '../db/sql.ts';
import { presentAttempt } from '../tasks/attempts.ts';
import { taskWithId } from '../tasks/queries.ts';
import { type AttemptRow, attempts, tasks } from '../tasks/tables.ts';
import { andInThread, type Period, startOf, TEXT_LENGTH } from './period.ts';

const ATTEMPTS_OF_TASK = 5;
/** Each can have several long results to cut short, and the embedded engine answers nobody meanwhile. */
const TASKS_IN_QUERY = 25;

type Listed = Pick<ReportedTask, 'id' | 'key' | 'subject' | 'status' | 'thread_id'>;

/** The period's start, or a later time if more attempts fall in it than a report looks through. */
async function earliestRead({ db, projectId, since }: Period): Promise<Instant> {
  const oldestRead = [attempts.ended_ts, attempts.reviewed_ts, attempts.reopened_ts].map(
    (stamp) => sql`(
      select ${stamp} from ${attempts} where project_id = ${projectId} and ${stamp} >= ${since}
      order by 1 desc offset ${LIMITS.reportedAttempts} limit 1)`,
  );
  const { ts } = await one(
    db.query<{ ts: Instant | null }>(sql`select greatest(${sql.join(oldestRead, sql`, `)}) as ts`),
  );
  return ts ?? since;
}

/** The last changed first, and one more than a report lists. */
function selectListed(period: Period): Promise<Listed[]> {
  const { db, projectId, since } = period;
  const inProject = sql`project_id = ${projectId}`;
  return db.query<Listed>(sql`
    select t.id, t.key, t.subject, t.status, t.thread_id from (
      select task_id from ${attempts} where ${inProject} and ended_ts >= ${since}
      union select task_id from ${attempts} where ${inProject} and reviewed_ts >= ${since}
      union select task_id from ${attempts} where ${inProject} and reopened_ts >= ${since}
      union select id from ${tasks} where ${inProject} and status in ('in_progress', 'in_review')
    ) worked, lateral ${taskWithId(projectId, sql`worked.task_id`)} t
    where true ${andInThread(period, sql`t.thread_id`)}
    order by t.updated_ts desc, t.id desc limit ${LIMITS.page + 1}`);
}

type Row = AttemptRow & { attempt_count: number; all_seconds: number | null };

function selectAttempts({ db, projectId, until }: Period, ids: number[]): Promise<Row[]> {
  const texts = ['result', 'error', 'review_note', 'reopen_note'].map((name) => sql.raw(name));
  return db.query<Row>(sql`
    select task_id, number, agent_name, started_ts, ended_ts, outcome, commit, branch, verdict, reviewed_by, reviewed_ts,
      reopened_by, reopened_ts, attempt_count, all_seconds,
      ${sql.join(
        texts.map((text) => sql`${startOf(text)} as ${text}`),
        sql`, `,
      )}
    from unnest(${integers(ids)}) wanted, lateral (
      select *, count(*) over () as attempt_count,
        extract(epoch from sum(greatest(coalesce(ended_ts, ${until}) - started_ts, '0'))
          filter (where started_ts is not null) over ())::float8 as all_seconds
      from ${attempts} where project_id = ${projectId} and task_id = wanted
      order by number desc limit ${ATTEMPTS_OF_TASK}) latest
    order by task_id, number`);
}

function present(row: AttemptRow, { until }: Period): ReportedAttempt {
  const cut = (text: string | null) => text && shorten(text, TEXT_LENGTH);
  const { evidence: _evidence, ...attempt } = presentAttempt({
    ...row,
    result: cut(row.result),
    error: cut(row.error),
    review_note: cut(row.review_note),
    reopen_note: cut(row.reopen_note),
  });
  return {
    ...attempt,
    seconds: row.started_ts === null ? null : secondsBetween(row.started_ts, row.ended_ts ?? until),
  };
}

export async function readWorkedTasks(period: Period): Promise<{ tasks: ReportedTask[]; truncated: boolean }> {
  const since = await earliestRead(period);
  const found = await selectListed({ ...period, since });
  const listed = found.slice(0, LIMITS.page).sort((a, b) => a.id - b.id);
  const reported: ReportedTask[] = [];
  for (let start = 0; start < listed.length; start += TASKS_IN_QUERY) {
    period.signal?.throwIfAborted();
    const some = listed.slice(start, start + TASKS_IN_QUERY);
    const rows = await selectAttempts(
      period,
      some.map(({ id }) => id),
    );
    for (const task of some) {
      const own = rows.filter(({ task_id }) => task_id === task.id);
      const totals = { attempt_count: own[0]?.attempt_count ?? 0, seconds: own[0]?.all_seconds ?? null };
      reported.push({ ...task, ...totals, attempts: own.map((row) => present(row, period)) });
    }
  }
  const truncated = found.length > LIMITS.page || since !== period.since;
  return { tasks: await withCommits(period.db, period.projectId, reported), truncated };
}
