/**
 * A task that is sent back is assigned to its last owner, who knows the work. That lasts until the owner claims it,
 * retires or goes stale, or until `returned_until`. Then anyone may take it.
 */

import { type SQL, sql } from 'drizzle-orm';
import { agents } from '../agents/tables.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { newOffer } from './offers.ts';
import { DEPENDENCY_COUNT, fitting, ROOM_TO_CHANGE } from './page.ts';
import { rareTasks, saveTasks, taskWithId } from './queries.ts';

const RETURNS_PER_STEP = 200;

/** A query for some of the tasks that are kept for their last owner and no longer should be. */
export function lapsedReturns(projectId?: SQL | number): SQL {
  const isOwnerGone = sql`(
    select stale_announced or retired_ts is not null from ${agents} where project_id = t.project_id and name = t.assignee)`;
  const hasLapsed = sql`returned_until is not null and (returned_until <= statement_timestamp() or ${isOwnerGone})`;
  return rareTasks(hasLapsed, RETURNS_PER_STEP, projectId);
}

/** Offers the first of those tasks to everyone. */
export async function endLapsedReturns(tx: ProjectWrite): Promise<void> {
  const sized = sql`
    select due.id, ${DEPENDENCY_COUNT}
    from (${lapsedReturns(tx.projectId)}) due, lateral ${taskWithId(tx.projectId, sql`due.id`)} task`;
  const lapsed = await tx.query<{ id: number }>(fitting(sized, ROOM_TO_CHANGE, sql`id`));
  saveTasks(
    tx,
    lapsed.map(({ id }) => id),
    { assignee: null, ...newOffer(tx) },
  );
  for (const { id } of lapsed) tx.emit('task.updated', null, { task_id: id, fields: ['assignee'] });
}
