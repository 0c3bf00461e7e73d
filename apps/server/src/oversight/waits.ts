/** Who waits on whom: the queue's requests, assignees whose tasks wait for others, and open questions. */

import { groupBy, type Instant, LIMITS, type Wait } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { agents } from '../agents/tables.ts';
import { selectNow } from '../db/clock.ts';
import { selectOpenQuestions } from '../mail/questions.ts';
import type { Call, Handler } from '../projects/call.ts';
import { presentLock, selectLocks } from '../reservations/locks.ts';
import { Graph } from '../reservations/queue/graph.ts';
import { deadlockGraph, loadAllWaits, type WaitLink } from '../reservations/queue/wait-links.ts';
import type { RequestRow } from '../reservations/tables.ts';
import { UNMET_DEPENDENCIES } from '../tasks/readiness.ts';
import { tasks } from '../tasks/tables.ts';

const MOST_CYCLES = 50;
const MOST_PATHS = 10;

function ofRequest(row: RequestRow, links: WaitLink[], in_cycle: boolean): Wait {
  const { id, agent_name, created_ts, lock, task_id, dependencies, patterns, notify, waiting_until } = row;
  const kind = lock !== null ? 'lock' : dependencies ? 'task' : 'files';
  return {
    agent_name,
    kind,
    on: [...new Set(links.map(({ holder }) => holder))],
    since_ts: created_ts,
    in_cycle,
    request_id: id,
    ...(notify && waiting_until === null && { notify }),
    ...(kind === 'files' && { paths: patterns.slice(0, MOST_PATHS) }),
    ...(lock !== null && { lock }),
    ...(task_id !== null && { task_id }),
  };
}

/** The tasks that cannot start, of assignees that have no other in progress. */
async function ofAssignees({ db, project }: Call): Promise<Wait[]> {
  const rows = await db.query<{ task_id: number; agent_name: string; since_ts: Instant; on: string[] }>(sql`
    select t.id as task_id, t.assignee as agent_name, t.created_ts as since_ts, array_remove(array(
      select distinct coalesce(d.owner, d.assignee, t.assignee) ${UNMET_DEPENDENCIES}), t.assignee) as "on"
    from ${tasks} t
    where t.project_id = ${project.id} and t.status = 'pending' and not t.ready
      and t.assignee in (select name from ${agents} where project_id = ${project.id} and retired_ts is null)
      and t.assignee not in (select owner from ${tasks} where project_id = ${project.id} and status = 'in_progress')
    order by t.id limit ${LIMITS.page}`);
  return rows.filter(({ on }) => on.length > 0).map((row) => ({ ...row, kind: 'task', in_cycle: false }));
}

async function ofQuestions({ db, project }: Call): Promise<Wait[]> {
  const open = await selectOpenQuestions(db, project.id, { bodyLength: 0 });
  return open.map(({ id, from, to, subject, created_ts }) => ({
    agent_name: from,
    kind: 'answer',
    on: to,
    since_ts: created_ts,
    in_cycle: false,
    question_id: id,
    subject,
  }));
}

/** Enough cycles that every link of a deadlock is in one. */
function cyclesOf(onCycles: WaitLink[]): string[][] {
  const graph = new Graph(onCycles);
  const shown = new Set<string>();
  const cycles: string[][] = [];
  for (const link of onCycles) {
    if (cycles.length === MOST_CYCLES || shown.has(`${link.from} ${link.to}`)) continue;
    const cycle = graph.cycleThrough(link) ?? [];
    for (const { from, to } of cycle) shown.add(`${from} ${to}`);
    cycles.push(cycle.map(({ waiter }) => waiter));
  }
  return cycles;
}

export const listWaits: Handler<'list_waits'> = async (_input, call) => {
  const { db, project } = call;
  const [{ standing, links }, assigned, questions, locks] = await Promise.all([
    loadAllWaits(db, project.id),
    ofAssignees(call),
    ofQuestions(call),
    selectLocks(db, project.id),
  ]);
  const onCycles = deadlockGraph(links).knots().flat();
  const deadlocked = new Set(onCycles.map(({ request }) => request.id));
  const linksById = groupBy(links, ({ request }) => request.id);
  // One that nothing blocks any more is about to be met, or its agent has gone on to other things.
  // A call that waits in line for another's turn to end has no link either, and is listed.
  const queued = standing
    .filter(
      (row) =>
        linksById.has(row.id) || row.held_elsewhere || row.dependencies || (row.waiting_until && !row.turn_until),
    )
    .map((row) => ofRequest(row, linksById.get(row.id) ?? [], deadlocked.has(row.id)));
  const claimed = new Set(queued.map(({ agent_name, task_id }) => `${agent_name} ${task_id}`));
  const unclaimed = assigned.filter(({ agent_name, task_id }) => !claimed.has(`${agent_name} ${task_id}`));
  const waits = [...queued, ...unclaimed, ...questions].sort((a, b) => a.since_ts.localeCompare(b.since_ts));

  const all = new Graph(waits.flatMap(({ agent_name, on }) => on.map((to) => ({ from: agent_name, to }))));
  const longest_chain = all.longestChain();
  const now_ts = await selectNow(db);
  return {
    root: longest_chain.at(-1) ?? null,
    longest_chain,
    cycles: cyclesOf(onCycles),
    waits: waits.slice(0, LIMITS.page).map((wait) => ({ ...wait, on: wait.on.slice(0, LIMITS.shownWaiters) })),
    locks: locks.slice(0, LIMITS.page).map(presentLock),
    ...(Math.max(waits.length, locks.length) > LIMITS.page && { truncated: true }),
    now_ts,
  };
};
