/**
 * Mails idle workers about the tasks on offer (see `offers.ts`). The sweeper does this in rounds of bounded size under
 * the project's lock, so that several servers and restarts tell nobody twice.
 *
 * One mail stands for all the work that is ready when it is sent. Until it asks for work, a seeker is told only of
 * tasks that became ready after its last mail, and only once it has had its time for that mail.
 */

import { addSeconds, type Instant, LIMITS } from '@agent-mail/protocol';
import { and, eq, isNull, lte, type SQL, sql } from 'drizzle-orm';
import { select, update } from '../db/query.ts';
import { isAnyOf, texts } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type SystemMail, sendSystemMail } from '../mail/system-mail.ts';
import type { Admission } from '../reservations/queue/admission.ts';
import { requests, reservations } from '../reservations/tables.ts';
import { admissionFor, findHold, type HeldTask, isFor } from './claimable.ts';
import { isReadyAnd, newOffer, type OfferState, saveOfferStates } from './offers.ts';
import { DEPENDENCY_COUNT, fitting, ROOM_TO_CHANGE, ROOM_TO_COMPARE, selectFitting } from './page.ts';
import { hasIdIn, type TaskChanges, titleOf } from './queries.ts';
import { idleSeekers, updateSeekers } from './seekers.ts';
import { seekers, type TaskRow, tasks } from './tables.ts';

const TASKS_PER_ROUND = 100;
const SEEKERS_PER_ROUND = 20;
/** After this long spent comparing paths, a round leaves its other tasks to the next. */
const COMPARING_MS = 100;
/** A waiting call takes a task within moments. If it has not, its caller may be gone. */
const LEFT_TO_WAITER_SECONDS = 1;
/** Paths that are too costly to compare name no reservation whose end could be awaited. */
const TOO_COSTLY_SECONDS = 3600;

type Offer = Pick<TaskRow, 'id' | 'subject' | 'thread_id' | 'paths' | 'also_covers' | 'offer_known_to'>;
type Seeker = { name: string; waiting: boolean };

/** Whether the row `seeker` of `idleSeekers` could take the task and has yet to hear of it. */
const IS_NEWS_TO_SEEKER = sql`${isFor({ name: sql`seeker.name`, role: sql`seeker.role` })}
  and (${tasks.assignee} is null or ${tasks.offer_since} is not null)
  and seeker.name is distinct from ${tasks.offer_known_to}
  and (seeker.told_ts is null or seeker.told_ts < ${tasks.offer_since})`;

/**
 * What tasks wait for that has ended: reservations, and waits that have stopped keeping their files. It
 * skips through the index, since one may hold up thousands of tasks.
 */
function endedHolds(inProject: SQL = sql`true`): SQL {
  const holds = sql`
    select project_id, offer_held_by from ${tasks} where ready and offer_held_by is not null and ${inProject}`;
  return sql`
    with recursive hold as (
      (${holds} order by 1, 2 limit 1)
      union all select following.* from hold, lateral (
        ${holds} and (project_id, offer_held_by) > (hold.project_id, hold.offer_held_by) order by 1, 2 limit 1) following)
    select * from hold
    where (select released_ts is null from ${reservations} where id = hold.offer_held_by) is not true
      and not exists(
        select from ${requests} where project_id = hold.project_id and id = hold.offer_held_by
          and waiting_until is not null and (turn_until is not null
            or holding_since > statement_timestamp() - make_interval(secs => ${LIMITS.holdBackSeconds})))`;
}

/** A query for the projects in which a round has something to do. */
export function projectsWithOffersDue(answerSeconds: number): SQL {
  return sql`
    select project_id from ${tasks} where ready and offer_due_ts <= statement_timestamp()
    union select project_id from (${endedHolds()}) ended
    union select project_id from ${seekers}
      where unchecked_since <= statement_timestamp() - make_interval(secs => ${answerSeconds})`;
}

function updateFirst(tx: ProjectWrite, condition: SQL | undefined, values: TaskChanges) {
  const order = sql`priority, id`;
  const first = sql`
    select id, priority, ${DEPENDENCY_COUNT} from ${tasks} where ${isReadyAnd(tx, condition)}
    order by ${order} limit ${TASKS_PER_ROUND}`;
  return update(tasks)
    .set(values)
    .where(hasIdIn(tx.projectId, sql`array(select id from (${fitting(first, ROOM_TO_CHANGE, order)}) step)`));
}

function offerFreedTasks(tx: ProjectWrite): void {
  const ended = sql`array(select offer_held_by from (${endedHolds(eq(tasks.project_id, tx.projectId))}) ended)`;
  // Tasks that came free together are one piece of news, however many rounds they take.
  const offer_since = sql`coalesce((select released_ts from ${reservations} where id = ${tasks.offer_held_by}), ${tx.now})`;
  tx.queue(updateFirst(tx, isAnyOf(tasks.offer_held_by, ended), { ...newOffer(tx), offer_since }));
}

/** Makes tasks due again for the seekers that have become available and have not asked by themselves. */
async function offerToAvailable(tx: ProjectWrite, overdue: Instant): Promise<void> {
  const unchecked = await tx.query(
    select({ name: seekers.agent_name })
      .from(seekers)
      .where(and(eq(seekers.project_id, tx.projectId), lte(seekers.unchecked_since, overdue)))
      .orderBy(seekers.unchecked_since)
      .limit(SEEKERS_PER_ROUND),
  );
  if (unchecked.length === 0) return;
  const names = unchecked.map(({ name }) => name);
  const isWanted = sql`exists(
    with seeker as materialized (${idleSeekers(tx, overdue, isAnyOf(seekers.agent_name, texts(names)))})
    select from seeker where ${IS_NEWS_TO_SEEKER})`;
  // An agent's own reservations are not in its way.
  const isHeldByThem = sql`(
    select agent_name from ${reservations} where id = ${tasks.offer_held_by}) = any(${texts(names)})`;
  const isHeld = sql`${tasks.offer_held_by} is not null`;
  // These get one round only. They may turn out held by the same seekers, and would then fill every round.
  tx.queue(updateFirst(tx, and(isHeld, isHeldByThem, isWanted), { offer_due_ts: tx.now, offer_held_by: null }));
  const isLeftOver = and(isNull(tasks.offer_due_ts), isNull(tasks.offer_held_by));
  const due = await tx.query(
    updateFirst(tx, and(isLeftOver, isWanted), { offer_due_ts: tx.now }).returning({ depends_on: tasks.depends_on }),
  );
  const isFull = due.length === TASKS_PER_ROUND || due.flatMap((task) => task.depends_on).length >= ROOM_TO_CHANGE.most;
  if (!isFull) updateSeekers(tx, names, { unchecked_since: null });
}

/** The tasks that are due, each with the seekers to try: enough that every earlier task of the round may take one. */
async function selectDue(tx: ProjectWrite, overdue: Instant) {
  // `seeker` is stored in the order of rank, so the best are found without a sort for each task.
  const due = sql`
    with seeker as materialized (${idleSeekers(tx, overdue)})
    select id, priority, subject, thread_id, paths, also_covers, offer_known_to, ${DEPENDENCY_COUNT}, (
      select json_agg(json_build_object('name', name, 'waiting', waiting) order by rank)
      from (select * from seeker where ${IS_NEWS_TO_SEEKER} limit ${TASKS_PER_ROUND}) best) as seekers
    from ${tasks} where ${isReadyAnd(tx, lte(tasks.offer_due_ts, tx.now))} order by priority, id limit ${TASKS_PER_ROUND}`;
  return (await selectFitting<Offer & { seekers: Seeker[] | null }>(tx, due, ROOM_TO_COMPARE, sql`priority, id`)).rows;
}

/** The first of the seekers for which the task's files are free, or else what holds them. */
async function choose(
  task: Offer,
  candidates: Seeker[],
  admission: Admission,
): Promise<{ seeker?: Seeker; hold?: HeldTask }> {
  // With all workers busy, thousands of tasks on one folder are not looked at again each time that it comes free.
  if (candidates.length === 0 && !task.offer_known_to) return {};
  const holdOnOthers = await findHold('', task, admission);
  if (!holdOnOthers) return { seeker: candidates[0] };
  const holder = candidates.find(({ name }) => name === holdOnOthers.by?.agent_name);
  const hold = holder ? await findHold(holder.name, task, admission) : holdOnOthers;
  return hold ? { hold } : { seeker: holder };
}

const mailAbout = (task: Offer, name: string): SystemMail => ({
  to: [name],
  subject: `${titleOf(task)} is ready to claim`,
  body: `Task ${task.id} is ready, and more may be. Call claim_task to take the next one.`,
  importance: 'normal',
  thread_id: task.thread_id,
});

/** One round, once expiries are settled. A worker that is told has `answerSeconds` to claim before the next is. */
export async function offerReadyTasks(tx: ProjectWrite, answerSeconds: number): Promise<void> {
  const overdue = addSeconds(tx.now, -answerSeconds);
  offerFreedTasks(tx);
  await offerToAvailable(tx, overdue);
  const due = await selectDue(tx, overdue);
  const admission = await admissionFor(tx, due);

  const chosen = new Set<string>();
  const woken: string[] = [];
  const mails: SystemMail[] = [];
  const states: OfferState[] = [];
  const deadline = performance.now() + COMPARING_MS;
  for (const task of due) {
    const { id } = task;
    const dueIn = (seconds: number) => ({ id, offer_due_ts: addSeconds(tx.now, seconds) });
    const { seeker, hold } = await choose(task, task.seekers?.filter(({ name }) => !chosen.has(name)) ?? [], admission);
    if (seeker) {
      chosen.add(seeker.name);
      if (seeker.waiting) {
        woken.push(seeker.name);
        tx.emit('task.offered', seeker.name, { task_id: id });
      } else mails.push(mailAbout(task, seeker.name));
      states.push(dueIn(seeker.waiting ? LEFT_TO_WAITER_SECONDS : answerSeconds));
    } else states.push(hold && !hold.by ? dueIn(TOO_COSTLY_SECONDS) : { id, offer_held_by: hold?.by?.id });
    if (performance.now() > deadline) break;
  }
  saveOfferStates(tx, states);
  // A call that is still there says so again. One that has gone must not be chosen a second time.
  updateSeekers(tx, woken, { waiting_until: addSeconds(tx.now, LEFT_TO_WAITER_SECONDS) });
  updateSeekers(
    tx,
    mails.flatMap(({ to }) => to),
    { told_ts: tx.now, unchecked_since: tx.now },
  );
  await sendSystemMail(tx, mails);
}
