import { someOf } from '@agent-mail/protocol';
import { and, eq, isNull, ne, type SQL, sql } from 'drizzle-orm';
import { requireRegisteredAgent, updateAgent } from '../agents/queries.ts';
import { readAgent } from '../agents/read.ts';
import type { AgentRow } from '../agents/tables.ts';
import { select } from '../db/query.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { closeQuestion, selectOpenQuestionsOf } from '../mail/questions.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import type { Handler } from '../projects/call.ts';
import { endReservations } from '../reservations/ending.ts';
import { selectLocks } from '../reservations/locks.ts';
import { selectHeldBy } from '../reservations/queries.ts';
import { selectRequestsOf } from '../reservations/queue/requests.ts';
import { endRequests } from '../reservations/queue/review.ts';
import { loseClaims, requeue, settleLeases } from '../tasks/leases.ts';
import { selectOwnedBy } from '../tasks/queries.ts';
import { tasks } from '../tasks/tables.ts';

const LISTED_TASKS = 20;

const someIds = (ids: number[]) => someOf(ids.map(String), LISTED_TASKS);

/** Nobody else can claim a task that is assigned to the retired agent, and only a person can review in its place. */
async function tellOfStrandedTasks(tx: ProjectWrite, name: string): Promise<void> {
  const byCreator = (...conditions: SQL[]) =>
    tx.query(
      select({ creator: tasks.creator, ids: sql<number[]>`array_agg(id order by id)` })
        .from(tasks)
        .where(and(eq(tasks.project_id, tx.projectId), ne(tasks.creator, name), ...conditions))
        .groupBy(tasks.creator),
    );
  const [assigned, toReview] = await Promise.all([
    // One that was only returned to it goes to the others by itself.
    byCreator(eq(tasks.status, 'pending'), eq(tasks.assignee, name), isNull(tasks.returned_until)),
    byCreator(sql`${tasks.status} in ('pending', 'in_progress', 'in_review')`, eq(tasks.reviewer, name)),
  ]);
  await sendSystemMail(tx, [
    ...assigned.map(({ creator, ids }) => ({
      to: [creator],
      subject: `${name} has retired with tasks assigned to it`,
      body: `Task ${someIds(ids)} is still assigned to ${name}. Reassign or cancel it with update_task.`,
    })),
    ...toReview.map(({ creator, ids }) => ({
      to: [creator],
      subject: `${name} has retired with tasks to review`,
      body: `Task ${someIds(ids)} still has ${name} as its reviewer. Name another with update_task.`,
    })),
  ]);
}

/** Frees all that an agent holds and withdraws its requests and questions. Its mail stays. Leases must be settled. */
export async function retire(tx: ProjectWrite, agent: AgentRow): Promise<void> {
  if (agent.retired_ts) return;
  const { name } = agent;
  const [held, locks, queued, owned, questions] = await Promise.all([
    selectHeldBy(tx, tx.projectId, name, tx.now),
    selectLocks(tx, tx.projectId, name),
    selectRequestsOf(tx, tx.projectId, name),
    selectOwnedBy(tx, tx.projectId, name, tx.now),
    selectOpenQuestionsOf(tx, name),
  ]);
  endRequests(tx, queued, 'retired');
  endReservations(tx, [...held, ...locks], { cause: 'released', note: `${name} retired` });
  for (const question of questions) closeQuestion(tx, question, 'withdrawn');
  await requeue(tx, owned, 'retired');
  await loseClaims(
    tx,
    'retired',
    owned.map((task) => ({ task, what: 'is pending again', why: `${name} has retired.` })),
  );
  await tellOfStrandedTasks(tx, name);

  const unfinished = agent.state !== 'completed' && agent.state !== 'failed';
  tx.emit('agent.retired', name, {});
  await updateAgent(tx, agent.id, {
    retired_ts: tx.now,
    ...(unfinished && { state: 'idle', reason: null, state_ts: tx.now }),
  });
}

export const retireAgent: Handler<'retire_agent'> = (input, call) =>
  call.write(async (tx) => {
    const [agent] = await Promise.all([requireRegisteredAgent(tx, input.agent_name), settleLeases(tx)]);
    await retire(tx, agent);
    return readAgent(tx, call, input.agent_name);
  });
