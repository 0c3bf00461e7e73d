import { AgentMailError, shorten, type ValidInput } from '@agent-mail/protocol';
import { and, eq } from 'drizzle-orm';
import { handOver } from '../checkouts/hand-over.ts';
import { branchKey, rememberRelease } from '../checkouts/last-release.ts';
import type { NotesWorkplaces } from '../checkouts/reserving.ts';
import { forgetUnfinishedTask, noteUnfinishedTasks } from '../checkouts/unfinished-tasks.ts';
import { selectAll, update } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { asBigint } from '../db/sql.ts';
import { digest } from '../digest.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import type { Call, Handler } from '../projects/call.ts';
import { endAttempts, keepHandedCommit } from './attempts.ts';
import { freeTaskFiles, NO_LEASE, requeue, selectTaskFiles, settleLeases } from './leases.ts';
import { excerptsOf, readWholeTask, requireTask, saveTask, titleOf } from './queries.ts';
import { refreshReadiness } from './readiness.ts';
import { askForReview } from './review.ts';
import { noteAvailable } from './seekers.ts';
import { type ClaimRow, claims, type TaskRow } from './tables.ts';
import { textsOfTask } from './task-paths.ts';
import { withTaskWaits } from './waits-for.ts';

type Finish = ValidInput<'finish_task'>;

const VERB = { completed: 'completed', failed: 'failed', pending: 'gave back' };

const isClaim = (projectId: number, { task_id, claim_token }: Finish) =>
  and(eq(claims.project_id, projectId), eq(claims.task_id, asBigint(task_id)), eq(claims.token, claim_token));

async function findClaim(session: Session, projectId: number, input: Finish): Promise<ClaimRow | undefined> {
  const [claim] = await session.query(selectAll().from(claims).where(isClaim(projectId, input)));
  return claim;
}

function lostClaimError(task: TaskRow, claim: ClaimRow): AgentMailError {
  if (task.status === 'cancelled') {
    return new AgentMailError(
      'already_finished',
      `Task ${task.id} was cancelled, so nothing was recorded. Call claim_task for other work.`,
    );
  }
  if (task.owner && task.owner !== claim.agent_name) {
    return new AgentMailError(
      'claim_conflict',
      `Your lease on task ${task.id} ended and the task went to ${task.owner}, so nothing was recorded. Mail them what you have, and call claim_task.`,
    );
  }
  return new AgentMailError(
    'lease_expired',
    `The lease of this claim_token on task ${task.id} has ended, so nothing was recorded. Call claim_task with that task_id for a current token.`,
  );
}

/** Models name it as `commit`, or as the last of `commits`. */
function commitIn(evidence: Finish['evidence']): string | undefined {
  const commit = [evidence?.commit ?? evidence?.commits].flat().at(-1);
  return typeof commit === 'string' ? shorten(commit, 200) : undefined;
}

type Ending = { note: string; commit?: string };

async function handOverTask(
  tx: ProjectWrite,
  call: Call,
  task: TaskRow,
  owner: string,
  ending: Ending,
): Promise<string[]> {
  const rows = await selectTaskFiles(tx, task);
  const { warnings, awaitsCommit } = await handOver(tx, call.checkout, {
    agentName: owner,
    rows,
    taskId: task.id,
    ...ending,
  });
  const awaits_commit_on = awaitsCommit ? branchKey(call.checkout) : null;
  rememberRelease(tx, {
    agent_name: owner,
    reservation_ids: rows.map(({ id }) => id),
    task_id: task.id,
    awaits_commit_on,
  });
  forgetUnfinishedTask(tx, owner);
  keepHandedCommit(tx, task.id);
  return warnings;
}

/** A task that fails or is given back frees its files, and hands no commit over. */
async function leaveTask(tx: ProjectWrite, task: TaskRow, owner: string, ending: Ending): Promise<string[]> {
  await freeTaskFiles(tx, task, { cause: 'released', ...ending });
  noteUnfinishedTasks(tx, new Map([[owner, textsOfTask(task)]]));
  return [];
}

/** Returns the warnings for the caller. */
async function record(tx: ProjectWrite, call: Call, task: TaskRow, owner: string, input: Finish): Promise<string[]> {
  const outcome = { result: input.result ?? null, error: input.error ?? null, evidence: input.evidence ?? null };
  const excerpts = excerptsOf(outcome);
  const reviewer = input.status === 'completed' ? task.reviewer : null;
  const what = `${owner} ${VERB[input.status]} task ${task.id}`;
  const ending = { note: shorten([what, ...excerpts].join(': '), 500), commit: commitIn(input.evidence) };
  endAttempts(tx, [task], input.status === 'pending' ? 'given_back' : input.status, {
    ...outcome,
    commit: ending.commit,
  });
  const warnings = await (input.status === 'completed'
    ? handOverTask(tx, call, task, owner, ending)
    : leaveTask(tx, task, owner, ending));
  if (input.status === 'pending') await requeue(tx, [task], 'given_back', outcome);
  else {
    const status = reviewer ? 'in_review' : input.status;
    const note = input.status === 'completed' ? null : task.note;
    const saved = await saveTask(tx, task.id, { status, note, ...outcome, ...NO_LEASE });
    if (reviewer) {
      tx.emit('task.submitted', owner, { task_id: task.id, reviewer });
      await askForReview(tx, saved);
    } else tx.emit('task.finished', owner, { task_id: task.id, status });
  }
  const state = reviewer ? `is in review by ${reviewer}` : input.status === 'pending' ? 'was given back' : input.status;
  await sendSystemMail(tx, [
    {
      from: owner,
      to: task.creator === owner || task.creator === reviewer ? [] : [task.creator],
      subject: `${titleOf(task)} ${state}`,
      body: [`${what}. read_task has all of it.`, ...excerpts.map((quote) => ({ quote }))],
      quoted_task_id: task.id,
      importance: input.status === 'completed' ? 'normal' : 'high',
      thread_id: task.thread_id,
    },
  ]);
  noteAvailable(tx, [owner]);
  await refreshReadiness(tx, [task]);
  return warnings;
}

export const finishTask: Handler<'finish_task', NotesWorkplaces> = async (input, call) => {
  // No argument names the agent that is calling, so its token has to tell.
  const actor = (await findClaim(call.db, call.project.id, input))?.agent_name;
  if (actor) await Promise.all([call.noteActivity(actor), call.workplaces.note(call, actor, input.project_key)]);

  const result = await call.write(async (tx) => {
    await settleLeases(tx);
    const [task, claim] = await Promise.all([
      requireTask(tx, tx.projectId, input.task_id),
      findClaim(tx, tx.projectId, input),
    ]);
    if (!claim) {
      throw new AgentMailError(
        'claim_conflict',
        `This claim_token is not one of task ${task.id}. whois on yourself gives your tasks and tokens.`,
      );
    }

    call.caller.requireActingAs(claim.agent_name);
    const outcome = digest([input.status, input.result, input.error, input.evidence]);
    let warnings: string[] = [];
    if (claim.outcome === null) {
      if (task.claim_token !== claim.token) throw lostClaimError(task, claim);
      tx.queue(update(claims).set({ outcome }).where(isClaim(tx.projectId, input)));
      warnings = await record(tx, call, task, claim.agent_name, input);
    } else if (claim.outcome !== outcome) {
      throw new AgentMailError(
        'already_finished',
        `This claim on task ${task.id} was already finished with another outcome, which stands. The task is ${task.status}; mail any correction to ${task.creator}.`,
      );
    }
    const finished = await readWholeTask(tx, tx.projectId, task.id);
    return { task: finished, agent_name: claim.agent_name, ...(warnings.length > 0 && { warnings }) };
  });
  return withTaskWaits(call, result);
};
