import { randomBytes } from 'node:crypto';
import { setOfPatterns } from '@agent-mail/paths';
import {
  AgentMailError,
  nameKey,
  type Output,
  type ProjectEvent,
  type Reservation,
  type Task,
  type ValidInput,
} from '@agent-mail/protocol';
import { and, eq } from 'drizzle-orm';
import { requireWorkingAgent } from '../agents/queries.ts';
import type { AgentRow } from '../agents/tables.ts';
import { forgetLastRelease } from '../checkouts/last-release.ts';
import type { NotesWorkplaces } from '../checkouts/reserving.ts';
import { findUnmerged } from '../checkouts/unmerged.ts';
import { select } from '../db/query.ts';
import { insertRows } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Call, Handler } from '../projects/call.ts';
import { type NestedProject, nestedProjects } from '../projects/nested.ts';
import { conflictError, heldTexts, patternOf, toConflicts } from '../reservations/conflicts.ts';
import { grant } from '../reservations/grant.ts';
import { findHandovers } from '../reservations/handovers.ts';
import { presentReservation } from '../reservations/queries.ts';
import { explainRefusal } from '../reservations/queue/refusal.ts';
import { type Attempt, waitInQueue } from '../reservations/queue/waiter.ts';
import type { Timings } from '../timings.ts';
import { selectDependencies } from './abridged.ts';
import { addAttempt } from './attempts.ts';
import { admissionFor, endRequestsFor, type HeldTask, requestFor } from './claimable.ts';
import { whyNotReady } from './dependencies.ts';
import { FreeTaskSearch, MOST_HELD } from './free-task-search.ts';
import { leaseEnd, renewLeases, selectTaskFiles, setLeaseSeconds, settleLeases } from './leases.ts';
import { presentTask, reasonStart, requireTask, saveTask, selectOwnedBy } from './queries.ts';
import { noteAsking, noteAvailable, updateSeekers } from './seekers.ts';
import { claims, type TaskRow } from './tables.ts';
import { whyNoTask } from './why-no-task.ts';

type ClaimInput = ValidInput<'claim_task'>;
type Claimed = Output<'claim_task'>;
/** No task was free for the agent. `heldTasks` are the first that it could have taken but for their files. */
type Nothing = { agent: AgentRow; heldTasks: HeldTask[] };
/** A refusal is returned when waiting may lift it, and thrown when it cannot. */
type Outcome = Claimed | Nothing | { refusal: AgentMailError; nextStep: string };

const DEFAULT_LEASE_SECONDS = 900;
/** A program whose wait has run out asks again within this time, and needs no mail in between. */
const BETWEEN_WAITS_SECONDS = 2;
const NO_TASK: Claimed = {
  task: null,
  claim_token: null,
  resumed: false,
  granted: [],
  dependencies: [],
  handovers: [],
};

async function present(tx: ProjectWrite, agent: AgentRow, task: TaskRow, resumed: boolean): Promise<Claimed> {
  const [files, dependencies, handovers] = await Promise.all([
    selectTaskFiles(tx, task),
    selectDependencies(tx, tx.projectId, task.depends_on),
    findHandovers(tx, requestFor(agent.name, task)),
  ]);
  return {
    task: presentTask(task),
    claim_token: task.claim_token,
    resumed,
    granted: files.map(presentReservation),
    dependencies,
    handovers,
  };
}

async function resume(tx: ProjectWrite, agent: AgentRow, task: TaskRow, input: ClaimInput): Promise<Claimed> {
  if (input.lease_seconds) setLeaseSeconds(tx, task.id, input.lease_seconds);
  renewLeases(tx, agent);
  return present(tx, agent, await requireTask(tx, tx.projectId, task.id), true);
}

async function take(tx: ProjectWrite, agent: AgentRow, pending: TaskRow, input: ClaimInput): Promise<Claimed> {
  const lease_seconds = input.lease_seconds ?? DEFAULT_LEASE_SECONDS;
  const lease = {
    claim_token: `claim-${randomBytes(12).toString('hex')}`,
    lease_seconds,
    lease_expires_ts: leaseEnd(tx, agent, lease_seconds),
  };
  const attempt = pending.attempt + 1;
  const task = await saveTask(tx, pending.id, {
    status: 'in_progress',
    ready: false,
    owner: agent.name,
    attempt,
    // Its assignee was only for the return, and must not outlast it.
    ...(pending.returned_until && { assignee: null }),
    ...lease,
  });
  const claim = {
    project_id: tx.projectId,
    task_id: task.id,
    token: lease.claim_token,
    agent_name: agent.name,
    outcome: null,
  };
  tx.queue(insertRows(claims, [claim]));
  addAttempt(tx, task.id, { agent_name: agent.name, started_ts: tx.now });
  forgetLastRelease(tx, agent.name);
  // It has answered its mail, also if it named the task, so what else is ready will be news to it.
  updateSeekers(tx, [agent.name], { told_ts: null, waiting_until: null });
  tx.emit('task.claimed', agent.name, { task_id: task.id, attempt, lease_expires_ts: lease.lease_expires_ts });
  const terms = { expires_ts: lease.lease_expires_ts, reason: reasonStart(task.id) + task.subject };
  await grant(tx, requestFor(agent.name, task), [], terms);
  await endRequestsFor(tx, task.id);
  return present(tx, agent, task, false);
}

async function claimNext(
  tx: ProjectWrite,
  search: FreeTaskSearch,
  agent: AgentRow,
  input: ClaimInput,
): Promise<Claimed | Nothing> {
  const [own] = await selectOwnedBy(tx, tx.projectId, agent.name, tx.now);
  if (own) return resume(tx, agent, own, input);
  const found = await search.goOn(tx, agent);
  if ('held' in found) return { agent, heldTasks: found.held };
  return take(tx, agent, await requireTask(tx, tx.projectId, found.freeId), input);
}

async function claimNamed(
  tx: ProjectWrite,
  call: Call,
  nested: NestedProject[],
  agent: AgentRow,
  task: TaskRow,
  input: ClaimInput,
): Promise<Attempt<Outcome>> {
  if (task.status === 'in_progress' && task.owner === agent.name)
    return { result: await resume(tx, agent, task, input) };
  if (task.status === 'in_review') {
    throw new AgentMailError(
      'already_finished',
      `Task ${task.id} waits for ${task.reviewer} to call review_task. Claim without task_id to get another.`,
    );
  }
  if (task.status !== 'pending' && task.status !== 'in_progress') {
    throw new AgentMailError(
      'already_finished',
      `Task ${task.id} is ${task.status}. Claim without task_id, or reopen it with update_task.`,
    );
  }
  const rival = task.owner ?? (task.assignee === agent.name ? null : task.assignee);
  if (rival) {
    const how = task.owner ? 'held by' : 'assigned to';
    throw new AgentMailError(
      'claim_conflict',
      `Task ${task.id} is ${how} ${rival}. Claim without task_id to get another.`,
    );
  }
  if (task.reviewer === agent.name) {
    throw new AgentMailError(
      'claim_conflict',
      `You are the reviewer of task ${task.id}, so another agent must do it. Claim without task_id to get another.`,
    );
  }
  const request = requestFor(agent.name, task);
  if (!task.ready) {
    const { error, nextStep, running } = await whyNotReady(tx, task);
    const result = { refusal: error, nextStep };
    if (error.facts.hopeless) return { result };
    const dependencies = running.filter(({ owner }) => owner !== agent.name);
    return { result, refused: [{ request: { ...request, patterns: [] }, clashes: [], live: [], dependencies }] };
  }
  const { live, clashesOf } = await admissionFor(tx, [task], nested);
  const clashes = await clashesOf(request);
  if (clashes.length === 0) return { result: await take(tx, agent, task, input) };
  const refusal = conflictError(await toConflicts(tx, clashes, call.staleSeconds));
  const nextStep = 'Ask again with wait_seconds, or claim without task_id.';
  return { result: { refusal, nextStep }, refused: [{ request, clashes, live }] };
}

async function checkStillHeld(tx: ProjectWrite, first: Outcome): Promise<void> {
  if (!('task' in first) || !first.task) return;
  const task = await requireTask(tx, tx.projectId, first.task.id);
  if (task.claim_token === first.claim_token && (task.lease_expires_ts ?? '') > tx.now) return;
  throw new AgentMailError(
    'lease_expired',
    'The claim made with this idempotency key has ended. Claim again with a new key.',
  );
}

/** What the claimer's checkout lacks: work on the task's files, its dependencies, and what earlier owners left. */
async function adviseOn(call: Call, agentName: string, task: Task, granted: Reservation[]) {
  const ownersOfTask = select({ name: claims.agent_name })
    .from(claims)
    .where(and(eq(claims.project_id, call.project.id), eq(claims.task_id, task.id)));
  const owners = await call.db.query(ownersOfTask).catch(() => []);
  return findUnmerged(call, {
    agentName,
    paths: setOfPatterns(granted.flatMap(heldTexts).map(patternOf)),
    task: {
      id: task.id,
      dependsOn: task.depends_on,
      formerOwners: owners.map(({ name }) => name).filter((name) => name !== task.owner),
    },
  });
}

export const claimTask: Handler<'claim_task', NotesWorkplaces & { timings: Timings }> = async (input, call) => {
  await call.workplaces.note(call, input.agent_name, input.project_key);
  const nested = await nestedProjects(call);

  const newSearch = () => new FreeTaskSearch(nested, call.timings.claimSearchMs, call.signal);
  let search = newSearch();
  let isNotedAsWaiting = false;
  let isOffered = false;

  async function tryToClaim(tx: ProjectWrite, isLast: boolean): Promise<Attempt<Outcome>> {
    const [agent] = await Promise.all([requireWorkingAgent(tx, input.agent_name), settleLeases(tx)]);
    if (input.task_id !== undefined) {
      return claimNamed(tx, call, nested, agent, await requireTask(tx, tx.projectId, input.task_id), input);
    }
    const outcome = await claimNext(tx, search, agent, input);
    const { tookSteps } = search;
    search = newSearch();
    const held = 'heldTasks' in outcome ? outcome.heldTasks : undefined;
    const attempt = { result: outcome, refused: held?.flatMap(({ refused }) => refused ?? []).slice(0, MOST_HELD) };
    const isPolling = input.wait_seconds > 0 && held !== undefined;
    const waitsOn = isPolling && !isLast;
    // In the middle of a wait, an attempt that finds no task at all writes nothing, and so costs no flush to disk.
    if (waitsOn && isNotedAsWaiting && !isOffered) return attempt;
    isOffered = false;
    noteAsking(tx, agent.name, isPolling ? (waitsOn ? input.wait_seconds : 0) + BETWEEN_WAITS_SECONDS : 0);
    // It has not seen what came on offer behind its search, so the sweeper must look for that.
    if (held && tookSteps) noteAvailable(tx, [agent.name]);
    isNotedAsWaiting = waitsOn;
    return attempt;
  }

  // A named task's wait also ends when another takes it or a dependency fails; any other needs a task to come free.
  const wakers = input.task_id ? /^task\./ : /^task\.(ready|updated)$/;
  const ownWakers = /^(agent\.(registered|retired)|task\.claimed)$/;
  const self = nameKey(input.agent_name);
  function wakesOn({ type, agent_name }: ProjectEvent): boolean {
    const isOwn = nameKey(agent_name ?? '') === self;
    if (type !== 'task.offered') return wakers.test(type) || (isOwn && ownWakers.test(type));
    if (isOwn) isOffered = true;
    return isOwn;
  }
  const waited = await waitInQueue(call, {
    agentName: input.agent_name,
    seconds: input.wait_seconds,
    nested,
    wakesOn,
    attempt: tryToClaim,
    checkReplay: checkStillHeld,
  });
  const outcome = waited.result;
  if ('refusal' in outcome) throw await explainRefusal(call, waited, outcome.refusal, outcome.nextStep);
  if ('heldTasks' in outcome) {
    const { agent, heldTasks } = outcome;
    // Its caller has left in the middle of the wait, so from now on it needs mail.
    if (isNotedAsWaiting) {
      await call.writer.write(call.project.id, async (tx) =>
        updateSeekers(tx, [agent.name], { waiting_until: null, unchecked_since: tx.now }),
      );
    }
    return { ...NO_TASK, why: await whyNoTask(call.db, call.project.id, agent, heldTasks) };
  }
  return outcome.task
    ? { ...outcome, ...(await adviseOn(call, input.agent_name, outcome.task, outcome.granted)) }
    : outcome;
};
