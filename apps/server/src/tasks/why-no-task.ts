/** Says why a claim found nothing, and what to do next. It reads after the claim, outside the project's lock. */

import { quote, shorten, type WhyNoTask } from '@agent-mail/protocol';
import { and, eq, type SQL, sql } from 'drizzle-orm';
import type { AgentRow } from '../agents/tables.ts';
import { select } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { type HeldTask, isFor } from './claimable.ts';
import { UNMET_DEPENDENCIES } from './readiness.ts';
import { type TaskRow, tasks } from './tables.ts';

const MOST_LISTED = 5;
const PATH_LENGTH = 80;
const WAIT_FOR_MAIL =
  'No need to ask again in this session: while idle, you will get mail when there is a task for you.';

function heldFiles(held: HeldTask[]): WhyNoTask {
  const listed = held.slice(0, MOST_LISTED);
  const lines = listed.map(({ id, by, refused }) =>
    by
      ? `Task ${id} needs ${quote(shorten(refused?.clashes[0]?.path ?? by.path_pattern, PATH_LENGTH))}, ${by.waiting ? 'kept for' : 'held by'} ${by.agent_name}.`
      : `Task ${id} has paths that take too long to compare with those held.`,
  );
  return {
    code: 'files_held',
    task_ids: listed.map(({ id }) => id),
    holders: [...new Set(listed.flatMap(({ by }) => by?.agent_name ?? []))],
    detail: `${lines.join(' ')} ${WAIT_FOR_MAIL}`,
  };
}

/** What the agent's first pending tasks wait for. */
function selectAwaited(session: Session, projectId: number, agent: AgentRow) {
  return session.query<Pick<TaskRow, 'id' | 'status'>>(sql`
    select distinct unmet.* from (
      select * from ${tasks} where project_id = ${projectId} and status = 'pending' and not ready and ${isFor(agent)}
      order by priority, id limit ${MOST_LISTED}) t, lateral (select d.id, d.status ${UNMET_DEPENDENCIES}) unmet
    order by id limit ${MOST_LISTED}`);
}

export async function whyNoTask(
  session: Session,
  projectId: number,
  agent: AgentRow,
  held: HeldTask[],
): Promise<WhyNoTask> {
  if (held.length > 0) return heldFiles(held);

  const awaited = await selectAwaited(session, projectId, agent);
  if (awaited.length > 0) {
    const list = awaited.map(({ id, status }) => `${id} (${status})`).join(', ');
    const isStuck = awaited.some(({ status }) => status === 'failed' || status === 'cancelled');
    const advice = isStuck ? 'Tell the creator to reopen what has ended, or to change depends_on.' : WAIT_FOR_MAIL;
    const task_ids = awaited.map(({ id }) => id);
    return { code: 'dependencies', task_ids, detail: `The tasks that you could take wait for task ${list}. ${advice}` };
  }

  async function oldest(condition?: SQL): Promise<number[]> {
    const matching = select({ id: tasks.id })
      .from(tasks)
      .where(and(eq(tasks.project_id, projectId), condition));
    return (await session.query(matching.orderBy(tasks.id).limit(MOST_LISTED))).map(({ id }) => id);
  }
  const cases = [
    ['for_others', 'pending', 'The pending tasks are for another role or assignee, or for you to review.'],
    ['in_progress', 'in_progress', 'The remaining tasks are in progress.'],
    ['in_review', 'in_review', 'The remaining tasks are in review, and may be sent back.'],
    ['all_done', 'failed', 'Every task has ended, but those in task_ids failed.'],
  ] as const;
  for (const [code, status, sentence] of cases) {
    const task_ids = await oldest(eq(tasks.status, status));
    if (task_ids.length > 0) return { code, task_ids, detail: `${sentence} ${WAIT_FOR_MAIL}` };
  }
  return (await oldest()).length > 0
    ? { code: 'all_done', detail: `All tasks are done. ${WAIT_FOR_MAIL}` }
    : { code: 'no_tasks', detail: `There are no tasks yet. ${WAIT_FOR_MAIL}` };
}
