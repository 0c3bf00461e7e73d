/**
 * A claim is a lease on a task and its files, which share one expiry. It ends in one of three ways: its owner finishes
 * it, it runs out, or it is taken away. All of them, and renewal too, happen under the project's lock, so a renewal
 * can never revive a lease whose files another agent has been given.
 */

import { type AttemptOutcome, addSeconds, type Instant, PAUSED, type RequeueCause } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { AgentRow } from '../agents/tables.ts';
import { noteUnfinishedTasks } from '../checkouts/unfinished-tasks.ts';
import { prepare, update } from '../db/query.ts';
import { one } from '../db/session.ts';
import { integers, json, PLANNED_APART } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { MoreToDo } from '../events/steps.ts';
import type { Paragraph } from '../mail/markdown.ts';
import { everyoneBut, sendSystemMail } from '../mail/system-mail.ts';
import type { Call } from '../projects/call.ts';
import { type Ending, endReservations, settleExpiries } from '../reservations/ending.ts';
import { selectHeldBy, timeOrNow } from '../reservations/queries.ts';
import { type ReservationRow, reservations } from '../reservations/tables.ts';
import { endAttempts, saveLastAttempts } from './attempts.ts';
import { DEPENDENCY_COUNT, fitting, ROOM_TO_CHANGE } from './page.ts';
import { hasIdIn, IN_PROGRESS, saveTasks, titleOf } from './queries.ts';
import { checkMoreDependents, refreshReadiness, withUncheckedDependents } from './readiness.ts';
import { endLapsedReturns, lapsedReturns } from './returns.ts';
import { noteAvailable } from './seekers.ts';
import { type TaskRow, tasks } from './tables.ts';
import { type TaskPaths, textsOfTask } from './task-paths.ts';

const LEASES_PER_STEP = 50;

export const NO_LEASE = { claim_token: null, lease_seconds: null, lease_expires_ts: null };

type Owner = Pick<AgentRow, 'name' | 'state'>;

export function leaseEnd(tx: ProjectWrite, owner: Owner, leaseSeconds: number): Instant {
  return owner.state === 'hil' ? PAUSED : addSeconds(tx.now, leaseSeconds);
}

/** Like a renewal, this is no change of the task, and leaves `updated_ts` alone. */
export function setLeaseSeconds(tx: ProjectWrite, taskId: number, lease_seconds: number): void {
  tx.queue(
    update(tasks)
      .set({ lease_seconds })
      .where(hasIdIn(tx.projectId, integers([taskId]))),
  );
}

/** Starts an agent's live leases afresh, or pauses them while it is in `hil`. */
export function renewLeases(tx: ProjectWrite, owner: Owner): void {
  const end = sql`coalesce(${owner.state === 'hil' ? PAUSED : null}, ${tx.now}::timestamptz + make_interval(secs => lease_seconds))`;
  tx.queue(sql`
    with renewed as (
      update ${tasks} set lease_expires_ts = ${end}
      where project_id = ${tx.projectId} and status = 'in_progress' and owner = ${owner.name} and lease_expires_ts > ${tx.now}
      returning id, lease_expires_ts)
    update ${reservations} r set expires_ts = renewed.lease_expires_ts from renewed
    where r.project_id = ${tx.projectId} and r.agent_name = ${owner.name} and r.released_ts is null and r.task_id = renewed.id`);
}

export async function selectTaskFiles(tx: ProjectWrite, task: TaskRow): Promise<ReservationRow[]> {
  if (!task.owner || task.paths.length === 0) return [];
  return (await selectHeldBy(tx, tx.projectId, task.owner, tx.now)).filter(({ task_id }) => task_id === task.id);
}

export async function freeTaskFiles(tx: ProjectWrite, task: TaskRow, ending: Ending): Promise<void> {
  endReservations(tx, await selectTaskFiles(tx, task), ending);
}

/** Puts tasks back in the pool. Whoever had one knows, or is told by the caller. */
export async function requeue(
  tx: ProjectWrite,
  some: (Pick<TaskRow, 'id' | 'owner' | 'attempt'> & { by?: string })[],
  cause: RequeueCause,
  values: Partial<TaskRow> = {},
): Promise<void> {
  if (some.length === 0) return;
  const assignee = sql`case when pinned then assignee end`;
  saveTasks(
    tx,
    some.map(({ id }) => id),
    { status: 'pending', owner: null, assignee, ...NO_LEASE, ...values },
  );
  for (const { id, owner, attempt, by } of some) tx.emit('task.requeued', owner, { task_id: id, cause, attempt, by });
  await refreshReadiness(
    tx,
    some.map(({ id, owner }) => ({ id, knows: owner })),
  );
}

interface Loss {
  task: Pick<TaskRow, 'id' | 'subject' | 'owner' | 'creator' | 'thread_id'> & TaskPaths;
  /** What has become of the task, to follow its name. */
  what: string;
  why: string | Paragraph[];
}

/** Ends the attempts, notes their work as unfinished, and mails each task's owner and creator, but not `actor`. */
export async function loseClaims(
  tx: ProjectWrite,
  outcome: AttemptOutcome,
  losses: Loss[],
  actor?: string,
): Promise<void> {
  if (losses.length === 0) return;
  endAttempts(
    tx,
    losses.map(({ task }) => task),
    outcome,
  );
  const pathsByOwner = new Map(losses.flatMap(({ task }) => (task.owner ? [[task.owner, textsOfTask(task)]] : [])));
  noteUnfinishedTasks(tx, pathsByOwner);
  noteAvailable(tx, [...pathsByOwner.keys()]);
  await sendSystemMail(
    tx,
    losses.map(({ task, what, why }) => ({
      to: everyoneBut(actor, [task.owner, task.creator]),
      subject: `${titleOf(task)} ${what}`,
      body: [
        ...[why].flat(),
        `Task ${task.id} ${what}. ${task.owner} no longer holds it or its files, and must stop working on it.`,
      ],
      quoted_task_id: task.id,
      thread_id: task.thread_id,
    })),
  );
}

type Expired = Loss['task'] & Pick<TaskRow, 'attempt' | 'sent_back' | 'max_attempts' | 'lease_seconds'>;

const attemptsUsed = (task: Expired) => task.attempt - task.sent_back;
const hasAttemptLeft = (task: Expired) => attemptsUsed(task) < task.max_attempts;
const whyExpired = (task: Expired) =>
  `The lease expired: ${task.owner} was silent for ${task.lease_seconds} s on attempt ${attemptsUsed(task)} of ${task.max_attempts}.`;

async function expire(tx: ProjectWrite, expired: Expired[]): Promise<void> {
  await requeue(tx, expired.filter(hasAttemptLeft), 'lease_expired');
  const failed = expired.filter((task) => !hasAttemptLeft(task));
  if (failed.length > 0) {
    const errors = json(Object.fromEntries(failed.map((task) => [task.id, whyExpired(task)])));
    const ids = failed.map(({ id }) => id);
    saveTasks(tx, ids, { status: 'failed', error: sql`${errors} ->> id::text`, ...NO_LEASE });
    saveLastAttempts(tx, ids, { error: sql`${errors} ->> task_id::text` });
  }
  for (const { id, owner } of failed)
    tx.emit('task.finished', owner, { task_id: id, status: 'failed', cause: 'lease_expired' });
  await loseClaims(
    tx,
    'lease_expired',
    expired.map((task) => ({
      task,
      what: hasAttemptLeft(task) ? 'is pending again' : 'has failed',
      why: whyExpired(task),
    })),
  );
  await refreshReadiness(tx, failed);
}

// Few leases are overdue in any project, so the index of leases is read first and the project tested after.
const OVERDUE = sql`
  select * from ${tasks} where ${IN_PROGRESS} and lease_expires_ts <= ${timeOrNow(sql.placeholder('now'))}
  order by lease_expires_ts ${PLANNED_APART}`;
const NEXT_OVERDUE = sql`
  select id, subject, owner, creator, thread_id, paths, also_covers, attempt, sent_back, max_attempts, lease_seconds,
    ${DEPENDENCY_COUNT}
  from (${OVERDUE}) due where project_id = ${sql.placeholder('projectId')} limit ${LEASES_PER_STEP}`;
const endedLeases = prepare<Expired>(fitting(NEXT_OVERDUE, ROOM_TO_CHANGE, sql`id`));

// Counted, since `exists` would drop the order and the limit that choose the index.
const hasRows = (query: SQL) => sql`(select count(*) > 0 from (${query}) due)`;
const PROJECT_ID = sql`${sql.placeholder('projectId')}`;
const HAS_UNCHECKED_DEPENDENTS = hasRows(withUncheckedDependents(PROJECT_ID));
const HAS_LAPSED_RETURNS = hasRows(lapsedReturns(PROJECT_ID));
const leftOver = prepare<{ dependents: boolean; returns: boolean }>(
  sql`select ${HAS_UNCHECKED_DEPENDENTS} as dependents, ${HAS_LAPSED_RETURNS} as returns`,
);

/**
 * Settles the reservations, leases and returns that have run out, and the readiness that was left for later. Every
 * write that looks at tasks starts with it, before it changes anything, since a large number takes several steps.
 */
export async function settleLeases(tx: ProjectWrite): Promise<void> {
  // One round trip, unless something is due.
  const [due, left] = await Promise.all([
    tx.query(endedLeases({ projectId: tx.projectId, now: tx.now })),
    one(tx.query(leftOver({ projectId: tx.projectId }))),
    settleExpiries(tx),
  ]);
  await tx.housekeeping(async () => {
    await expire(tx, due);
    if (left.dependents) await checkMoreDependents(tx);
    if (left.returns) await endLapsedReturns(tx);
  });
  // Even a few leases may have left checks of readiness for later.
  if (due.length > 0 || left.dependents || left.returns) throw new MoreToDo();
}

const anythingDue = prepare<{ due: boolean }>(sql`
  select exists(select from (${OVERDUE}) due where project_id = ${PROJECT_ID})
    or ${HAS_UNCHECKED_DEPENDENTS} or ${HAS_LAPSED_RETURNS} as due`);

/** Lets a read show a lease that has run out as lost, without waiting for the sweeper. */
export async function settleLeasesIfDue({ db, writer, project }: Call): Promise<void> {
  const { due } = await one(db.query(anythingDue({ projectId: project.id, now: null })));
  if (due) await writer.write(project.id, settleLeases);
}
