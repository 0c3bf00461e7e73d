/** `create_tasks`. It is one write with the same few statements, however many tasks it makes. */

import {
  AgentMailError,
  dependencyOrder,
  describeDependencyCycle,
  LIMITS,
  quote,
  type ValidInput,
} from '@agent-mail/protocol';
import { requireAgent } from '../agents/queries.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Call, Handler } from '../projects/call.ts';
import { patternsIn } from '../projects/place.ts';
import { insertTasks } from './create.ts';
import { checkDependencies } from './dependencies.ts';
import { checkAgents, type Details, loadNamedAgents, newTaskRow, nextTaskId } from './details.ts';
import { findKeys } from './keys.ts';
import { settleLeases } from './leases.ts';
import type { TaskRow } from './tables.ts';
import { asTaskPaths } from './task-paths.ts';

interface Entry {
  /** For refusals, such as `tasks[3] ("login")`. */
  name: string;
  details: Details & { subject: string };
  dependsOnKeys: string[];
}

const SHOWN = 10;

/** Makes a refusal say which entry it is about. */
function forEntry<Result>(name: string, work: Promise<Result>): Promise<Result> {
  return work.catch((error) => {
    throw error instanceof AgentMailError
      ? new AgentMailError(error.code, `${name}: ${error.message}`, error.facts)
      : error;
  });
}

/** All that can be checked before the project is locked. */
async function readEntries(call: Call, given: ValidInput<'create_tasks'>['tasks']): Promise<Entry[]> {
  const entries: Entry[] = [];
  const places = new Map<string, number>();
  let expansions = 0;
  for (const [index, { links, depends_on_keys = [], ...details }] of given.entries()) {
    const { key, paths } = details;
    const name = `tasks[${index}]${key ? ` (${quote(key)})` : ''}`;
    if (key && places.has(key))
      throw new AgentMailError('invalid_input', `${name} has the key of tasks[${places.get(key)}]. Give each its own.`);
    if (key) places.set(key, index);
    const patterns = paths ? await forEntry(name, patternsIn(call, paths, links)) : [];
    for (const pattern of patterns) expansions += pattern.alternatives;
    if (expansions > LIMITS.newPaths) {
      throw new AgentMailError(
        'too_large',
        `${name} takes this call past ${LIMITS.newPaths} paths, counting each brace alternative. Send fewer at a time.`,
      );
    }
    entries.push({ name, details: { ...details, ...asTaskPaths(patterns) }, dependsOnKeys: depends_on_keys });
  }
  return entries;
}

function refuseUnknownKeys(entries: Entry[], ids: Map<string, number>): void {
  const isUnknown = (key: string) => !ids.has(key);
  const first = entries.find(({ dependsOnKeys }) => dependsOnKeys.some(isUnknown));
  if (!first) return;
  const unknown = [...new Set(entries.flatMap(({ dependsOnKeys }) => dependsOnKeys.filter(isUnknown)))].slice(0, SHOWN);
  throw new AgentMailError(
    'task_not_found',
    `No task of this call or this project has the key ${unknown.map(quote).join(', ')}, first named by ${first.name}. Add that task, or correct depends_on_keys.`,
    { unknown },
  );
}

/** No older task can depend on a new one, so a cycle can only be among the new. */
function refuseCycle(rows: TaskRow[]): void {
  const byId = new Map(rows.map((row) => [row.id, row]));
  const { cycle } = dependencyOrder(rows, ({ depends_on }) => depends_on.flatMap((id) => byId.get(id) ?? []));
  if (!cycle) return;
  const keys = cycle.map(({ key }) => key ?? '');
  throw new AgentMailError(
    'invalid_input',
    `depends_on_keys is circular: ${describeDependencyCycle(keys.map(quote))}. Remove one of these dependencies.`,
    { cycle: keys },
  );
}

async function createEntries(tx: ProjectWrite, call: Call, agentName: string, entries: Entry[]) {
  const namedKeys = new Set(entries.flatMap(({ details, dependsOnKeys }) => [details.key ?? [], dependsOnKeys].flat()));
  const [{ name: creator }, firstId, ids, roster] = await Promise.all([
    requireAgent(tx, tx.projectId, agentName),
    nextTaskId(tx),
    findKeys(tx, tx.projectId, [...namedKeys]),
    loadNamedAgents(
      tx,
      call,
      entries.map(({ details }) => details),
    ),
    settleLeases(tx),
  ]);

  const fresh: Entry[] = [];
  const answers = entries.map((entry) => {
    const key = entry.details.key ?? null;
    const existing = key === null ? undefined : ids.get(key);
    if (existing !== undefined) return { id: existing, key, created: false };
    const id = firstId + fresh.length;
    fresh.push(entry);
    if (key !== null) ids.set(key, id);
    return { id, key, created: true };
  });
  if (fresh.length === 0) return { tasks: answers, warnings: [] };

  refuseUnknownKeys(fresh, ids);
  await checkDependencies(
    tx,
    fresh.flatMap(({ details }) => details.depends_on ?? []),
  );
  const rows: TaskRow[] = [];
  const warnings = new Set<string>();
  for (const { name, details, dependsOnKeys } of fresh) {
    const depends_on = [
      ...new Set([...(details.depends_on ?? []), ...dependsOnKeys.flatMap((key) => ids.get(key) ?? [])]),
    ];
    if (depends_on.length > LIMITS.ids)
      throw new AgentMailError('too_large', `${name} depends on more than ${LIMITS.ids} tasks. Name fewer.`);
    const checked = await forEntry(name, checkAgents(roster, { ...details, depends_on }));
    for (const warning of checked.warnings) warnings.add(warning);
    rows.push(newTaskRow(tx, { ...checked.values, id: firstId + rows.length, creator, subject: details.subject }));
  }
  refuseCycle(rows);

  await insertTasks(tx, rows);
  return { tasks: answers, warnings: [...warnings].slice(0, SHOWN) };
}

export const createTasks: Handler<'create_tasks'> = async ({ agent_name, tasks: given }, call) => {
  const entries = await readEntries(call, given);
  return call.write((tx) => createEntries(tx, call, agent_name, entries));
};
