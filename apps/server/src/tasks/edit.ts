import { AgentMailError, HUMAN, type Task } from '@agent-mail/protocol';
import { requireAgent } from '../agents/queries.ts';
import { digest } from '../digest.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { everyoneBut, sendSystemMail } from '../mail/system-mail.ts';
import type { Call, Handler } from '../projects/call.ts';
import { addAttempt } from './attempts.ts';
import { endRequestsFor } from './claimable.ts';
import { checkDetails, ownReviewError } from './details.ts';
import { freeTaskFiles, loseClaims, NO_LEASE, settleLeases } from './leases.ts';
import { NO_OFFER, newOffer } from './offers.ts';
import { readWholeTask, requireTask, requireUnchanged, saveTask, titleOf } from './queries.ts';
import { refreshReadiness, tellAssignees } from './readiness.ts';
import { type Edit, reopen, withdrawHandover } from './reopen.ts';
import { acknowledgeRequest, askForReview } from './review.ts';
import type { TaskRow } from './tables.ts';
import { cleanPaths } from './task-paths.ts';
import { withTaskWaits } from './waits-for.ts';

/** What the owner of a running task relies on. */
const FIXED_WHILE_CLAIMED = ['assignee', 'paths', 'depends_on', 'ready_when'];
/** What decides who can claim a ready task. */
const DECIDES_CLAIMER = ['assignee', 'reviewer', 'role', 'paths', 'also_covers'];

const fieldsIn = (values: Partial<TaskRow>) => [
  ...new Set(Object.keys(values).map((field) => (field === 'also_covers' ? 'paths' : field))),
];

/** Mails the creator, and whoever was about to work on the task or to review it. */
function tellOfEnd(tx: ProjectWrite, { task, actor, note }: Edit, what: string, why: string): Promise<void> {
  const involved = task.status === 'in_review' ? [task.owner, task.reviewer] : [task.ready ? task.assignee : null];
  return sendSystemMail(tx, [
    {
      to: everyoneBut(actor, [task.creator, ...involved]),
      subject: `${titleOf(task)} ${what}`,
      body: [why, { quote: note }],
      quoted_task_id: task.id,
      importance: 'normal',
      thread_id: task.thread_id,
    },
  ]);
}

async function cancel(tx: ProjectWrite, edit: Edit): Promise<void> {
  const { task, actor, values, note } = edit;
  if (task.status === 'completed') {
    throw new AgentMailError(
      'already_finished',
      `Task ${task.id} is completed and cannot be cancelled. To redo it, set status to pending.`,
    );
  }
  const claimed = task.status === 'in_progress';
  if (claimed) await freeTaskFiles(tx, task, { cause: 'revoked', by: actor });
  await withdrawHandover(tx, task);
  const assignee = task.returned_until ? null : task.assignee;
  await saveTask(tx, task.id, { assignee, ...values, status: 'cancelled', ready: false, ...NO_LEASE });
  tx.emit('task.finished', actor, { task_id: task.id, status: 'cancelled' });
  const why = `${actor} cancelled task ${task.id}.`;
  if (claimed) await loseClaims(tx, 'cancelled', [{ task, what: 'is cancelled', why: [why, { quote: note }] }], actor);
  else await tellOfEnd(tx, edit, 'is cancelled', why);
  await refreshReadiness(tx, [task]);
}

function whyNotCompletable({ id, status, owner }: TaskRow): AgentMailError {
  if (status === 'in_progress')
    return new AgentMailError(
      'claim_conflict',
      `${owner} is working on task ${id}, and completes it with finish_task.`,
    );
  if (status === 'in_review')
    return new AgentMailError('claim_conflict', `Task ${id} is in review. Approve it with review_task.`);
  return new AgentMailError('already_finished', `Task ${id} is ${status}. Set status to pending first.`);
}

async function completeAsDoneElsewhere(tx: ProjectWrite, edit: Edit): Promise<void> {
  const { task, actor, values, note } = edit;
  if (task.status !== 'pending') throw whyNotCompletable(task);
  const outcome = { result: note ?? null, error: null, evidence: null };
  await saveTask(tx, task.id, { ...values, ...outcome, status: 'completed', ready: false, note: null });
  addAttempt(tx, task.id, { ...outcome, agent_name: actor, outcome: 'done_elsewhere', ended_ts: tx.now });
  tx.emit('task.finished', actor, { task_id: task.id, status: 'completed' });
  await tellOfEnd(tx, edit, 'completed', `${actor} marked task ${task.id} as done elsewhere.`);
  await refreshReadiness(tx, [task]);
}

/** An edit that may let other agents claim a task starts its offer afresh. */
function offerAfter(tx: ProjectWrite, { task, actor, values }: Edit): Partial<TaskRow> {
  if (values.assignee) return NO_OFFER;
  const isOnOffer = !{ ...task, ...values }.assignee || task.offer_held_by !== null;
  return isOnOffer && DECIDES_CLAIMER.some((field) => field in values) ? newOffer(tx, actor) : {};
}

const isBeingWorkedOn = ({ status }: TaskRow) => status === 'in_progress' || status === 'in_review';

/** Nobody may work to, or review against, a specification that has changed. */
async function tellOfChange(tx: ProjectWrite, { task, actor, values, note }: Edit, amended: TaskRow): Promise<void> {
  if (!isBeingWorkedOn(task)) return;
  const involved = task.status === 'in_review' ? [task.owner, task.reviewer] : [task.owner];
  await sendSystemMail(tx, [
    {
      to: everyoneBut(actor, involved),
      subject: `${titleOf(amended)} was changed`,
      body: [
        `${actor} changed ${fieldsIn(values).join(', ')} of task ${task.id}. Call read_task before you go on.`,
        { quote: note },
      ],
      quoted_task_id: task.id,
      thread_id: amended.thread_id,
    },
  ]);
  if (task.status === 'in_review' && values.reviewer && values.reviewer !== actor) {
    tx.emit('task.submitted', task.owner, { task_id: task.id, reviewer: values.reviewer });
    await askForReview(tx, amended);
  }
}

async function amend(tx: ProjectWrite, edit: Edit): Promise<void> {
  const { task, actor, values } = edit;
  const fixed = FIXED_WHILE_CLAIMED.filter((field) => fieldsIn(values).includes(field));
  if (task.status === 'in_progress' && fixed.length > 0) {
    throw new AgentMailError(
      'claim_conflict',
      `${task.owner} is working on task ${task.id}, so ${fixed.join(' and ')} cannot change. Add status "pending" to take it back.`,
    );
  }
  if (values.reviewer && values.reviewer === task.owner) throw ownReviewError(values.reviewer);
  if (task.status === 'in_review' && values.reviewer === null) {
    throw new AgentMailError(
      'invalid_input',
      `Task ${task.id} is in review, so it needs a reviewer. Name another, or approve it with review_task.`,
    );
  }
  await saveTask(tx, task.id, { ...values, ...offerAfter(tx, edit) });
  await refreshReadiness(tx, [{ id: task.id, knows: actor }]);
  const amended = await requireTask(tx, tx.projectId, task.id);
  if (task.ready && amended.ready && values.assignee && values.assignee !== actor) await tellAssignees(tx, [amended]);
  await tellOfChange(tx, edit, amended);
}

/** An agent's token edits only the tasks that it created, and cannot get around a review even there. */
function requireRightToEdit({ caller }: Call, { task, actor, values }: Edit, status?: Task['status']): void {
  if (task.creator !== actor) caller.requireAccess('project', `edit a task that ${task.creator} created`);
  if (task.reviewer && ('reviewer' in values || status === 'completed'))
    caller.requireAccess('project', `take the review of task ${task.id} from ${task.reviewer}`);
}

const TO_STATUS = { pending: reopen, cancelled: cancel, completed: completeAsDoneElsewhere };

export const updateTask: Handler<'update_task'> = async (
  { project_key: _key, agent_name, task_id, status, links, note, if_updated_ts, ...details },
  call,
) => {
  const paths = await cleanPaths(call, details.paths, links);
  const result = await call.write(async (tx) => {
    await settleLeases(tx);
    const [{ name: actor }, task] = await Promise.all([
      requireAgent(tx, tx.projectId, agent_name),
      requireTask(tx, tx.projectId, task_id),
    ]);
    requireUnchanged(task, if_updated_ts);
    const { values: given, warnings } = await checkDetails(tx, call, { ...details, ...paths }, task);
    const values: Partial<TaskRow> = Object.fromEntries(
      Object.entries(given).filter(([field, value]) => digest(value) !== digest(task[field as keyof TaskRow])),
    );
    const edit = { task, actor, values, note: note?.trim() ? note : undefined };
    requireRightToEdit(call, edit, status);
    const fields = fieldsIn(values);
    if (fields.length > 0) tx.emit('task.updated', actor, { task_id, fields });

    if ((status && status !== 'pending') || DECIDES_CLAIMER.some((field) => field in values))
      await endRequestsFor(tx, task.id);
    if (actor === HUMAN && task.status === 'in_review' && (status || 'reviewer' in values))
      await acknowledgeRequest(tx, task.id);

    // An assignee that is named again stays, although it is no change.
    if (status && status !== task.status) await TO_STATUS[status](tx, { ...edit, values: given });
    else if (fields.length === 0) warnings.push(`Nothing changed: task ${task.id} was so already.`);
    else {
      await amend(tx, edit);
      if (edit.note && !isBeingWorkedOn(task))
        warnings.push(
          `The note reached nobody, since task ${task.id} is ${task.status}. To keep it, put it in description.`,
        );
    }
    return { task: await readWholeTask(tx, tx.projectId, task.id), warnings };
  });
  return withTaskWaits(call, result);
};
