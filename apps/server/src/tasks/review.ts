/**
 * A task with a reviewer is `in_review` from when its owner completes it until the verdict. It holds no files then, and
 * counts as unfinished for its dependents. Its reviewer decides, and a person always may.
 */

import { AgentMailError, addSeconds, HUMAN, isMailAboutTask, LIMITS, type Verdict } from '@agent-mail/protocol';
import { requireAgent } from '../agents/queries.ts';
import { readAgent } from '../agents/read.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { selectUnreadOfHuman } from '../mail/inbox.ts';
import { acknowledgeIfReceived } from '../mail/receipts.ts';
import { everyoneBut, sendSystemMail } from '../mail/system-mail.ts';
import type { Call, Handler } from '../projects/call.ts';
import { findLastAttempt, saveLastAttempts } from './attempts.ts';
import { requeue, settleLeases } from './leases.ts';
import { excerptsOf, readWholeTask, requireTask, requireUnchanged, saveTask, titleOf } from './queries.ts';
import { refreshReadiness } from './readiness.ts';
import { withdrawHandover } from './reopen.ts';
import type { AttemptRow, TaskRow } from './tables.ts';
import { withTaskWaits } from './waits-for.ts';

interface Review {
  task: TaskRow;
  owner: string;
  by: string;
  verdict: Verdict;
  note: string | null;
}

const DECIDED = { approve: 'approved', send_back: 'sent back' };

export function askForReview(tx: ProjectWrite, task: TaskRow): Promise<void> {
  const nextStep =
    task.reviewer === HUMAN
      ? 'Approve it or send it back in the inbox, under Needs you.'
      : 'read_task has all of it. Approve it or send it back with review_task.';
  return sendSystemMail(tx, [
    {
      from: task.owner ?? undefined,
      to: task.reviewer ? [task.reviewer] : [],
      subject: `${titleOf(task)} is ready for your review`,
      body: [`${task.owner} completed task ${task.id}. ${nextStep}`, ...excerptsOf(task).map((quote) => ({ quote }))],
      quoted_task_id: task.id,
      thread_id: task.thread_id,
    },
  ]);
}

async function approve(tx: ProjectWrite, { task, owner }: Review): Promise<void> {
  await saveTask(tx, task.id, { status: 'completed' });
  tx.emit('task.finished', owner, { task_id: task.id, status: 'completed' });
  await refreshReadiness(tx, [task]);
}

/** Who gets a task that is sent back. A pinned assignee stays, and so does one that was named during the review. */
async function returnOf(tx: ProjectWrite, call: Call, { task, owner }: Review): Promise<Partial<TaskRow>> {
  if (task.assignee && (task.pinned || task.assignee !== owner)) return { assignee: task.assignee };
  const { liveness } = await readAgent(tx, call, owner);
  if (liveness !== 'active') return { assignee: null };
  return { assignee: owner, returned_until: addSeconds(tx.now, LIMITS.returnSeconds) };
}

async function sendBack(tx: ProjectWrite, call: Call, review: Review): Promise<void> {
  const { task, note } = review;
  await withdrawHandover(tx, task);
  await requeue(tx, [task], 'sent_back', {
    ...(await returnOf(tx, call, review)),
    note,
    sent_back: task.sent_back + 1,
  });
}

function tellOfVerdict(tx: ProjectWrite, { task, owner, by, verdict, note }: Review): Promise<void> {
  const nextStep = `It is pending again. To take it up, ${owner} calls claim_task with task_id ${task.id}.`;
  return sendSystemMail(tx, [
    {
      from: by,
      to: everyoneBut(by, [owner, task.creator, task.reviewer]),
      subject: `${titleOf(task)} was ${DECIDED[verdict]}`,
      body: [
        `${by} ${DECIDED[verdict]} task ${task.id}.`,
        { quote: note },
        ...(verdict === 'approve' ? [] : [nextStep]),
      ],
      quoted_task_id: task.id,
      importance: verdict === 'approve' ? 'normal' : 'high',
      thread_id: task.thread_id,
    },
  ]);
}

/** For when the person deals with a review. The mail that asked for it would otherwise go on counting. */
export async function acknowledgeRequest(tx: ProjectWrite, taskId: number): Promise<void> {
  const about = (await selectUnreadOfHuman(tx, tx.projectId)).filter((mail) => isMailAboutTask(mail, taskId));
  await acknowledgeIfReceived(tx, HUMAN, ...about.map(({ id }) => id));
}

function notInReviewError({ id, status }: TaskRow, last: AttemptRow | undefined): AgentMailError {
  if (last?.verdict) {
    return new AgentMailError(
      'already_finished',
      `${last.reviewed_by} has ${DECIDED[last.verdict]} task ${id} already, and it is ${status}. To change that, use update_task.`,
    );
  }
  return status === 'pending' || status === 'in_progress'
    ? new AgentMailError('task_blocked', `Task ${id} is ${status}, not in_review. Its reviewer gets mail when it is.`)
    : new AgentMailError('already_finished', `Task ${id} is ${status}, not in_review. To redo it, use update_task.`);
}

export const reviewTask: Handler<'review_task'> = async (
  { agent_name, task_id, verdict, if_updated_ts, ...input },
  call,
) => {
  const result = await call.write(async (tx) => {
    await settleLeases(tx);
    const [{ name: by }, task] = await Promise.all([
      requireAgent(tx, tx.projectId, agent_name),
      requireTask(tx, tx.projectId, task_id),
    ]);
    const note = input.note?.trim() ? input.note : null;
    if (task.status !== 'in_review' || !task.owner) {
      const last = await findLastAttempt(tx, task_id);
      const isRepeat =
        last?.reviewed_by === by && last.verdict === verdict && last.review_note === note && !last.reopened_by;
      if (!isRepeat) throw notInReviewError(task, last);
      return { task: await readWholeTask(tx, tx.projectId, task_id) };
    }
    if (by !== task.reviewer && by !== HUMAN) {
      throw new AgentMailError(
        'forbidden',
        `Task ${task_id} is for ${task.reviewer} to review. Mail them what you found, or change reviewer with update_task.`,
      );
    }
    requireUnchanged(task, if_updated_ts);

    const review = { task, owner: task.owner, by, verdict, note };
    saveLastAttempts(tx, [task_id], { verdict, reviewed_by: by, review_note: note, reviewed_ts: tx.now });
    if (by === HUMAN) await acknowledgeRequest(tx, task_id);
    tx.emit('task.reviewed', by, { task_id, verdict });
    await (verdict === 'approve' ? approve(tx, review) : sendBack(tx, call, review));
    await tellOfVerdict(tx, review);
    return { task: await readWholeTask(tx, tx.projectId, task_id) };
  });
  return withTaskWaits(call, result);
};
