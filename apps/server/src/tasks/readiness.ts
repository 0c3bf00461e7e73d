import { groupBy } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import { update } from '../db/query.ts';
import { one } from '../db/session.ts';
import { integers, json, PLANNED_APART } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type SystemMail, sendSystemMail } from '../mail/system-mail.ts';
import { DEPENDENCY_COUNT, fitting, ROOM_TO_CHANGE } from './page.ts';
import { dependsOnAny, hasIdIn, rareTasks, taskWithId, titleOf } from './queries.ts';
import { type TaskRow, tasks } from './tables.ts';

type Announced = Pick<TaskRow, 'id' | 'subject' | 'assignee' | 'thread_id'>;
type Flipped = Announced & { ready: boolean };
type WhoKnows = Record<number, string | null | undefined>;

const TASKS_PER_STEP = 200;

/** For a task `t`, its dependencies that are not met, as `d`. */
export const UNMET_DEPENDENCIES = sql`
  from unnest(t.depends_on) dependency, lateral ${taskWithId(sql`t.project_id`, sql`dependency`)} d
  where case t.ready_when when 'finished' then d.status in ('pending', 'in_progress', 'in_review') else d.status <> 'completed' end`;

/** A task that has changed. `knows` is an agent that needs no telling about it. */
export type ChangedTask = { id: number; knows?: string | null };

/** When more of an agent's tasks become ready together, one mail stands for them all. */
const TOLD_ONE_BY_ONE = 3;

function mailsTo(assignee: string, ready: Announced[]): SystemMail[] {
  const common = { to: [assignee], importance: 'normal' as const };
  if (ready.length > TOLD_ONE_BY_ONE) {
    const threads = [...new Set(ready.map(({ thread_id }) => thread_id))];
    const subject = `${ready.length} tasks are ready for you`;
    const body = `${ready.length} tasks are assigned to you and are ready. Call claim_task to take the next one.`;
    return [{ ...common, subject, body, thread_id: threads.length === 1 ? threads[0] : null }];
  }
  return ready.map((task) => ({
    ...common,
    subject: `${titleOf(task)} is ready for you`,
    body: `Task ${task.id} is assigned to you and is ready. Call claim_task with task_id ${task.id} to take it.`,
    thread_id: task.thread_id,
  }));
}

export function tellAssignees(tx: ProjectWrite, ready: Announced[]): Promise<void> {
  const byAssignee = groupBy(ready, ({ assignee }) => assignee);
  return sendSystemMail(
    tx,
    [...byAssignee].flatMap(([assignee, own]) => (assignee ? mailsTo(assignee, own) : [])),
  );
}

/** A query for some of the tasks whose last change their dependents have yet to follow. */
export const withUncheckedDependents = (projectId?: SQL | number) =>
  rareTasks(sql`unchecked_dependents is not null`, 10, projectId);

/** Sets `ready` right on the tasks that a query gives the ids of, and returns those where it was not. */
function flipping(tx: ProjectWrite, ids: SQL, whoKnows: WhoKnows): SQL {
  const offerTime = sql`case when assignee is null then ${tx.now}::timestamptz end`;
  return sql`
    update ${tasks} set ready = not ready, offer_since = ${offerTime}, offer_due_ts = ${offerTime},
      offer_held_by = null, offer_known_to = case when assignee is null then ${json(whoKnows)}::jsonb ->> id::text end
    where ctid = any(array(
      select t.row_id from (${ids}) affected(id), lateral ${taskWithId(tx.projectId, sql`affected.id`)} t
      where t.status = 'pending' and t.ready = exists(select ${UNMET_DEPENDENCIES})))
    returning id, subject, assignee, thread_id, ready`;
}

async function announce(tx: ProjectWrite, flipped: Flipped[], whoKnows: WhoKnows): Promise<number[]> {
  const ready = flipped.filter((task) => task.ready).sort((a, b) => a.id - b.id);
  for (const { id, assignee } of ready) tx.emit('task.ready', assignee, { task_id: id });
  await tellAssignees(
    tx,
    ready.filter(({ id, assignee }) => assignee !== whoKnows[id]),
  );
  return ready.map(({ id }) => id);
}

/** As `refreshReadiness`, for tasks that have just been stored. No older task depends on them. */
export async function announceNewTasks(tx: ProjectWrite, rows: TaskRow[]): Promise<number[]> {
  const whoKnows = Object.fromEntries(rows.map(({ id, creator }) => [id, creator]));
  const waiting = rows.flatMap(({ id, ready }) => (ready ? [] : id));
  const flipped =
    waiting.length > 0 ? await tx.query<Flipped>(flipping(tx, sql`select unnest(${integers(waiting)})`, whoKnows)) : [];
  return announce(tx, [...rows, ...flipped], whoKnows);
}

function saveUnchecked(tx: ProjectWrite, taskId: number, unchecked_dependents: SQL): void {
  tx.queue(
    update(tasks)
      .set({ unchecked_dependents })
      .where(hasIdIn(tx.projectId, integers([taskId]))),
  );
}

/** How many of the tasks in an array of ids one step checks. */
function stepLength(projectId: number, ids: SQL): SQL {
  const first = sql`
    select place, ${DEPENDENCY_COUNT} from unnest(${ids}[:${TASKS_PER_STEP}::int]) with ordinality listed(id, place)
      left join lateral ${taskWithId(projectId, sql`listed.id`)} t on true`;
  return sql`(select count(*)::int from (${fitting(first, ROOM_TO_CHANGE, sql`place`)}) taken)`;
}

/**
 * Brings `ready` up to date for tasks that have changed and for those that depend on them. Those that are newly ready
 * are told to their assignees, or put on offer.
 *
 * Tasks beyond the first step are only noted. `settleLeases` checks them, before any call next looks at the project's
 * tasks.
 */
export async function refreshReadiness(tx: ProjectWrite, changed: ChangedTask[]): Promise<void> {
  const [first] = changed;
  if (!first) return;
  const ids = changed.map(({ id }) => id);
  const whoKnows = Object.fromEntries(changed.map(({ id, knows }) => [id, knows]));
  const { flipped, later } = await one(
    tx.query<{ flipped: Flipped[] | null; later: number[] }>(sql`
      with affected as materialized (
        select ${integers(ids)}::int[] || array(
          select id from (select id, priority, status from ${tasks} where ${dependsOnAny(tx.projectId, ids)} ${PLANNED_APART}) found
          where status = 'pending' and id not in (select unnest(${integers(ids)})) order by priority, id) as ids),
      step as materialized (select ids, ${stepLength(tx.projectId, sql`ids`)} as length from affected),
      flipped as (${flipping(tx, sql`select unnest(ids[:length]) from step`, whoKnows)})
      select (select json_agg(flipped) from flipped) as flipped, ids[length + 1:] as later from step`),
  );
  if (later.length > 0) saveUnchecked(tx, first.id, sql`unchecked_dependents || ${integers(later)}::int[]`);
  await announce(tx, flipped ?? [], whoKnows);
}

/** One step through the tasks that `refreshReadiness` has left for later. */
export async function checkMoreDependents(tx: ProjectWrite): Promise<void> {
  const unchecked = sql`changed.unchecked_dependents`;
  const [next] = await tx.query<{ id: number; ids: number[] }>(sql`
    select changed.id, ${unchecked}[:${stepLength(tx.projectId, unchecked)}] as ids
    from (${withUncheckedDependents(tx.projectId)}) due, lateral ${taskWithId(tx.projectId, sql`due.id`)} changed limit 1`);
  if (!next) return;
  saveUnchecked(tx, next.id, sql`nullif(unchecked_dependents[${next.ids.length + 1}::int:], '{}')`);
  await announce(tx, await tx.query<Flipped>(flipping(tx, sql`select unnest(${integers(next.ids)})`, {})), {});
}
