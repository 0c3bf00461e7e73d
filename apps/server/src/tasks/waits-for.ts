/** Says what pending tasks wait for. It reads outside the project's lock, and its work has limits for a whole page. */

import { LIMITS, quote, shorten, type Task, type WaitsFor } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { select } from '../db/query.ts';
import { integers } from '../db/sql.ts';
import { mapGivingWay } from '../give-way.ts';
import type { Call } from '../projects/call.ts';
import { nestedProjects } from '../projects/nested.ts';
import { anchorsOf, type Clash, findClashesWithin, isHeldBy, OF_PATTERNS } from '../reservations/conflicts.ts';
import { selectRivals } from '../reservations/rivals.ts';
import { hasIdIn, taskWithId } from './queries.ts';
import { UNMET_DEPENDENCIES } from './readiness.ts';
import { type TaskRow, tasks } from './tables.ts';
import { patternsOfTask } from './task-paths.ts';

type Dependency = Pick<TaskRow, 'id' | 'status'>;

const MOST_LISTED = 5;
const PATH_LENGTH = 80;
/** About a fifth of a second, in which other requests are let in. */
const COMPARING_STEPS = 10_000_000;

/** The first tasks whose sizes add up to no more than `most`. */
function firstWithin(some: Task[], most: number, sizeOf: (task: Task) => number): Task[] {
  let total = 0;
  return some.filter((task) => {
    total += sizeOf(task);
    return total <= most;
  });
}

/** The first few items in words, out of one more than are listed. */
const inWords = (items: string[]) =>
  items.slice(0, MOST_LISTED).join(', ') + (items.length > MOST_LISTED ? ' and more' : '');

async function findUnmet({ db, project }: Call, unready: Task[]): Promise<Map<number, Dependency[]>> {
  const ids = firstWithin(unready, LIMITS.followedDependencies, (task) => task.depends_on.length).map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const rows = await db.query<{ id: number; unmet: Dependency[] | null }>(sql`
    select t.id, (select json_agg(unmet) from (select d.id, d.status ${UNMET_DEPENDENCIES} limit ${MOST_LISTED + 1}) unmet) as unmet
    from unnest(${integers(ids)}) wanted, lateral ${taskWithId(project.id, sql`wanted`)} t`);
  return new Map(rows.map(({ id, unmet }) => [id, unmet ?? []]));
}

/** The holders of the tasks' paths, by path. */
async function findHolders(call: Call, ready: Task[]): Promise<Map<string, Clash['holders']>> {
  const { db, project } = call;
  const withPaths = ready.filter(({ paths }) => paths.length > 0);
  const ids = firstWithin(withPaths, LIMITS.explainedPaths, (task) => task.paths.length).map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const [rows, nested] = await Promise.all([
    db.query(
      select({ paths: tasks.paths, also_covers: tasks.also_covers })
        .from(tasks)
        .where(hasIdIn(project.id, integers(ids))),
    ),
    nestedProjects(call),
  ]);
  const patterns = (await mapGivingWay(rows, patternsOfTask)).flat();
  const distinct = [...new Map(patterns.map((pattern) => [pattern.text, pattern])).values()];
  const live = await selectRivals(db, project.id, nested, anchorsOf(distinct));
  const clashes = await findClashesWithin(COMPARING_STEPS, distinct, live, OF_PATTERNS);
  return new Map(clashes?.map(({ path, holders }) => [path, holders]));
}

function onDependencies(unmet: Dependency[] = []): WaitsFor {
  if (unmet.length === 0) return { code: 'dependencies', detail: 'its dependencies' };
  return {
    code: 'dependencies',
    task_ids: unmet.slice(0, MOST_LISTED).map(({ id }) => id),
    detail: `task ${inWords(unmet.map(({ id, status }) => `${id} (${status})`))}`,
  };
}

function onFiles({ paths, assignee }: Task, holders: Map<string, Clash['holders']>): WaitsFor | undefined {
  const held = paths.flatMap((path) => {
    const others = holders.get(path)?.filter(({ row }) => !isHeldBy(row, assignee ?? undefined)) ?? [];
    return others.length > 0 ? [{ path, names: others.map(({ row }) => row.agent_name) }] : [];
  });
  if (held.length === 0) return undefined;
  const agents = [...new Set(held.flatMap(({ names }) => names))];
  const quoted = held.slice(0, MOST_LISTED + 1).map(({ path }) => quote(shorten(path, PATH_LENGTH)));
  return {
    code: 'files',
    paths: held.slice(0, MOST_LISTED).map(({ path }) => path),
    agents: agents.slice(0, MOST_LISTED),
    detail: `${inWords(quoted)}, held by ${inWords(agents)}`,
  };
}

const onAssignee = ({ assignee }: Task): WaitsFor | undefined =>
  assignee ? { code: 'assignee', agents: [assignee], detail: `its assignee, ${assignee}` } : undefined;

/** The tasks, with `waits_for` on each pending one that is not free for anyone to claim. */
export async function withWaits(call: Call, some: Task[]): Promise<Task[]> {
  const pending = some.filter(({ status }) => status === 'pending');
  const [unmet, holders] = await Promise.all([
    findUnmet(
      call,
      pending.filter(({ ready }) => !ready),
    ),
    findHolders(
      call,
      pending.filter(({ ready }) => ready),
    ),
  ]);
  return some.map((task) => {
    if (task.status !== 'pending') return task;
    const waits_for = task.ready ? (onFiles(task, holders) ?? onAssignee(task)) : onDependencies(unmet.get(task.id));
    return waits_for ? { ...task, waits_for } : task;
  });
}

/** For the result of a write. That has committed, so it must not be reported as failed for want of this. */
export async function withTaskWaits<Result extends { task: Task }>(call: Call, result: Result): Promise<Result> {
  const [task = result.task] = await withWaits(call, [result.task]).catch((error) => {
    call.log.warn({ err: error }, 'Finding what a task waits for failed');
    return [];
  });
  return { ...result, task };
}
