/** The tasks that will not move until someone decides something. */

import { type Attention, HUMAN, type Instant, LIMITS, laterOf } from '@agent-mail/protocol';
import { and, eq, sql } from 'drizzle-orm';
import { agents } from '../agents/tables.ts';
import { select } from '../db/query.ts';
import { equalsAsRange, PLANNED_APART } from '../db/sql.ts';
import type { Call } from '../projects/call.ts';
import { lastAttemptOf } from './attempts.ts';
import { titleOf } from './queries.ts';
import { type TaskRow, tasks } from './tables.ts';

type Named = Pick<TaskRow, 'id' | 'subject'>;
type Scope = Pick<Call, 'db'> & { project: { id: number } };

async function ofFailed({ db, project }: Scope, textLength: number): Promise<Attention[]> {
  const { id, subject, owner, creator, updated_ts } = tasks;
  const failed = await db.query(
    select({ id, subject, owner, creator, updated_ts, error: sql<string | null>`left(error, ${textLength})` })
      .from(tasks)
      .where(and(eq(tasks.project_id, project.id), eq(tasks.status, 'failed')))
      .orderBy(id)
      .limit(LIMITS.page),
  );
  return failed.map((task) => ({
    kind: 'task_failed',
    agent_name: task.owner ?? task.creator,
    detail: `${titleOf(task)} failed${task.error ? `: ${task.error}` : ''}`,
    since_ts: task.updated_ts,
    task_id: task.id,
  }));
}

/** Those for the person come first, so that a long list cannot hide one. */
async function ofReviews({ db, project }: Scope): Promise<Attention[]> {
  type Row = Named & { owner: string; reviewer: string; since_ts: Instant; retired_ts: Instant | null };
  const rows = await db.query<Row>(sql`
    select id, subject, owner, reviewer,
      coalesce((select ended_ts from ${lastAttemptOf(project.id, sql`t.id`)} latest), updated_ts) as since_ts,
      (select retired_ts from ${agents} where project_id = ${project.id} and name = t.reviewer) as retired_ts
    from ${tasks} t where project_id = ${project.id} and status = 'in_review'
    order by reviewer <> ${HUMAN}, id limit ${LIMITS.page}`);
  return rows.map(({ owner, reviewer, since_ts, retired_ts, ...task }) =>
    retired_ts
      ? {
          kind: 'task_unclaimable',
          agent_name: reviewer,
          detail: `${titleOf(task)} waits for review by ${reviewer}, who has retired`,
          since_ts: laterOf(since_ts, retired_ts),
          task_id: task.id,
        }
      : {
          kind: 'review',
          agent_name: owner,
          detail: `${titleOf(task)} waits for review by ${reviewer}`,
          since_ts,
          task_id: task.id,
          to: [reviewer],
        },
  );
}

async function ofRetiredAssignees({ db, project }: Scope): Promise<Attention[]> {
  const rows = await db.query<Named & { assignee: string; since_ts: Instant }>(sql`
    select t.id, t.subject, t.assignee, greatest(a.retired_ts, t.created_ts) as since_ts
    from ${agents} a, lateral (
      select id, subject, assignee, created_ts from ${tasks}
      where project_id = ${project.id} and status = 'pending' and ${equalsAsRange(sql`assignee`, sql`a.name`)}
      order by assignee, id ${PLANNED_APART}) t
    where a.project_id = ${project.id} and a.retired_ts is not null limit ${LIMITS.page}`);
  return rows.map((task) => ({
    kind: 'task_unclaimable',
    agent_name: task.assignee,
    detail: `${titleOf(task)} is assigned to ${task.assignee}, who has retired`,
    since_ts: task.since_ts,
    task_id: task.id,
  }));
}

export async function attentionOfTasks(scope: Scope, textLength: number): Promise<Attention[]> {
  return (await Promise.all([ofFailed(scope, textLength), ofReviews(scope), ofRetiredAssignees(scope)])).flat();
}
