/** What a caller may say of a task, checked and turned into columns. Each function serves one task or many. */

import { AgentMailError, DEFAULT_PRIORITY, quote, type ValidInput } from '@agent-mail/protocol';
import { desc, sql } from 'drizzle-orm';
import { Roster } from '../agents/roster.ts';
import { select } from '../db/query.ts';
import { equalsAsRange } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Call } from '../projects/call.ts';
import { checkDependencies } from './dependencies.ts';
import { findKeys } from './keys.ts';
import { NO_LEASE } from './leases.ts';
import { NO_OFFER } from './offers.ts';
import { type TaskRow, tasks } from './tables.ts';
import type { TaskPaths } from './task-paths.ts';

export type Details = Partial<Omit<ValidInput<'create_task'>, 'project_key' | 'agent_name' | 'links'> & TaskPaths>;

export interface CheckedDetails {
  /** The columns for the details that were given. */
  values: Partial<TaskRow>;
  warnings: string[];
}

export const NO_OUTCOME = { owner: null, attempt: 0, sent_back: 0, result: null, error: null, evidence: null };

/** The assignees and reviewers that these tasks name. */
export function loadNamedAgents(tx: ProjectWrite, call: Call, some: Details[]): Promise<Roster> {
  const names = some.flatMap(({ assignee, reviewer }) => [assignee ?? [], reviewer ?? []].flat());
  return Roster.load(tx, tx.projectId, names, call.staleSeconds);
}

/** Checks the agents that the details name, with no query unless one is unknown. A new task is not passed. */
export async function checkAgents(roster: Roster, details: Details, task?: TaskRow): Promise<CheckedDetails> {
  const assignee = details.assignee ? await roster.require(details.assignee) : undefined;
  const reviewer = details.reviewer ? await roster.require(details.reviewer) : undefined;
  const named = {
    ...details,
    assignee: assignee?.name ?? details.assignee,
    reviewer: reviewer?.name ?? details.reviewer,
  };
  const values: Partial<TaskRow> = Object.fromEntries(Object.entries(named).filter(([, value]) => value !== undefined));
  const after = { ...task, ...values };
  if (after.reviewer && after.reviewer === after.assignee) throw ownReviewError(after.reviewer);
  const warnings: string[] = [];
  if (assignee && assignee.liveness !== 'active')
    warnings.push(`${assignee.name} is ${assignee.liveness}, and nobody else can claim its task.`);
  if (reviewer?.liveness === 'retired') warnings.push(`${reviewer.name} is retired, so only a person can review.`);
  return { values, warnings };
}

export function ownReviewError(name: string): AgentMailError {
  return new AgentMailError('invalid_input', `${name} cannot both do a task and review it. Name another reviewer.`);
}

async function requireFreeKey(tx: ProjectWrite, key: string, task?: TaskRow): Promise<void> {
  const task_id = (await findKeys(tx, tx.projectId, [key])).get(key);
  if (task_id === undefined || task_id === task?.id) return;
  throw new AgentMailError(
    'key_taken',
    `Task ${task_id} has the key ${quote(key)} already. Use that task, or choose another key.`,
    { task_id },
  );
}

/** Checks one task's details against the project. A new task is not passed. */
export async function checkDetails(tx: ProjectWrite, call: Call, details: Details, task?: TaskRow) {
  const [roster] = await Promise.all([
    loadNamedAgents(tx, call, [details]),
    details.key && requireFreeKey(tx, details.key, task),
  ]);
  const depends_on = details.depends_on && (await checkDependencies(tx, details.depends_on, task));
  return checkAgents(roster, { ...details, depends_on }, task);
}

export async function nextTaskId(tx: ProjectWrite): Promise<number> {
  const [last] = await tx.query(
    select({ id: tasks.id })
      .from(tasks)
      .where(equalsAsRange(sql`project_id`, tx.projectId))
      .orderBy(desc(tasks.project_id), desc(tasks.id))
      .limit(1),
  );
  return (last?.id ?? 0) + 1;
}

/** A new task's row. `insertTasks` decides whether it is ready. */
export function newTaskRow(
  tx: ProjectWrite,
  values: Partial<TaskRow> & Pick<TaskRow, 'id' | 'creator' | 'subject'>,
): TaskRow {
  return {
    project_id: tx.projectId,
    key: null,
    description: '',
    status: 'pending',
    ready: false,
    priority: DEFAULT_PRIORITY,
    assignee: null,
    reviewer: null,
    pinned: false,
    role: null,
    depends_on: [],
    ready_when: 'completed',
    paths: [],
    also_covers: null,
    thread_id: null,
    max_attempts: 3,
    note: null,
    returned_until: null,
    unchecked_dependents: null,
    created_ts: tx.now,
    updated_ts: tx.now,
    ...NO_OUTCOME,
    ...NO_LEASE,
    ...NO_OFFER,
    ...values,
  };
}
