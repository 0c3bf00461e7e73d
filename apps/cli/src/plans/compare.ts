/** Decides what an import is to do, given a plan and the project as it is. It changes nothing. */

import { dependencyOrder, describeDependencyCycle, LIMITS, nameKey, quote, type Task } from '@agent-mail/protocol';
import { count, someOf } from '../output/phrases.ts';
import { type Blockers, findBlockers } from './blockers.ts';
import { isOver, matchItems } from './matching.ts';
import { atLine, PLAN_LIMITS, type Plan, PlanError, type PlanItem, textsOf } from './plan.ts';

export interface NewTask {
  key: string;
  subject: string;
  description: string;
  priority?: number;
  thread_id?: string;
  assignee?: string;
  depends_on_keys: string[];
}

export interface Changes {
  /** Each after those that it depends on. */
  create: { item: PlanItem; entry: NewTask }[];
  /** Each before those that it depends on, so that completing one never makes the next ready. */
  complete: { item: PlanItem; task: Task }[];
  existing: { item: PlanItem; task: Task }[];
  skipped: { item: PlanItem; reason: string }[];
  warnings: string[];
}

/** The project as far as an import cares. */
export interface Project {
  tasks: Task[];
  agentNames: string[];
}

function inDependencyOrder(items: PlanItem[], blockers: Map<PlanItem, Blockers>, nameOf: (item: PlanItem) => string) {
  const among = new Set(items);
  const sorted = dependencyOrder(items, (item) =>
    [...(blockers.get(item)?.items ?? [])].filter((one) => among.has(one)),
  );
  if (!sorted.cycle) return sorted.order;
  const cycle = describeDependencyCycle(sorted.cycle.map((item) => `${nameOf(item)} (line ${item.line})`));
  throw new PlanError(`these wait for each other: ${cycle}. Remove one of the dependencies.`, sorted.cycle[0]?.line);
}

function dependentsFirst(closed: Changes['complete'], tasks: Task[]): Changes['complete'] {
  const dependencies = new Map(tasks.map(({ id, depends_on }) => [id, depends_on]));
  const byId = new Map(closed.map((pair) => [pair.task.id, pair]));
  const sorted = dependencyOrder(byId.keys(), (id) => dependencies.get(id) ?? []);
  return sorted.cycle ? closed : sorted.order.toReversed().flatMap((id) => byId.get(id) ?? []);
}

export function compare(plan: Plan, { tasks, agentNames }: Project): Changes {
  const open = plan.items.filter(({ state }) => state === 'open');
  if (open.length > PLAN_LIMITS.tasks)
    throw new PlanError(`it has ${open.length} open tasks, and one import takes ${PLAN_LIMITS.tasks}. Split it.`);

  const warnings = new Set(plan.warnings);
  const nameOf = ({ key, title }: PlanItem) => quote(plan.format === 'beads' ? key : title);
  const matches = matchItems(plan, tasks, warnings);
  // Workers tick an item off as they finish it, before its review, so the task has the last word.
  const isUnfinished = (item: PlanItem) => {
    const task = matches.get(item);
    return item.state === 'done' ? task !== undefined && !isOver(task) : ['open', 'later'].includes(item.state);
  };
  const blockers = findBlockers(plan.items, { isUnfinished, nameOf }, warnings);

  const taskKeys = new Set(tasks.map(({ key }) => key));
  const agents = new Map(agentNames.map((name) => [nameKey(name), name]));
  const strangers = new Set<string>();
  const create: Changes['create'] = [];
  /** New items that cannot start, each with the reason. To make them without that dependency would let them. */
  const heldBack = new Map<PlanItem, string>();

  function reasonToHoldBack(blocker: PlanItem): string | undefined {
    if (blocker.state !== 'later' || matches.has(blocker)) return heldBack.get(blocker);
    return `held up by ${nameOf(blocker)}, which is ${blocker.reason}`;
  }

  function entryFor(item: PlanItem, { items, missing }: Blockers): NewTask {
    const depends_on_keys = [...items].map((blocker) => matches.get(blocker)?.key ?? blocker.key);
    for (const [key, line] of missing) {
      if (taskKeys.has(key)) depends_on_keys.push(key);
      else warnings.add(atLine(line, `${quote(key)} is neither in the file nor a task here, so nothing waits for it.`));
    }
    if (depends_on_keys.length > LIMITS.ids)
      throw new PlanError(`this waits for more than ${LIMITS.ids} tasks. Let it wait for fewer.`, item.line);
    const assignee = item.assignee && agents.get(nameKey(item.assignee));
    if (item.assignee && !assignee) strangers.add(quote(item.assignee));
    const { key, priority, thread: thread_id } = item;
    return { key, ...textsOf(item, warnings), priority, thread_id, assignee, depends_on_keys };
  }

  const unmatched = open.filter((item) => !matches.has(item));
  for (const item of inDependencyOrder(unmatched, blockers, nameOf)) {
    const own = blockers.get(item) ?? { items: new Set(), missing: new Map() };
    const reason = [...own.items].map(reasonToHoldBack).find(Boolean);
    if (reason) heldBack.set(item, reason);
    else create.push({ item, entry: entryFor(item, own) });
  }
  if (strangers.size > 0)
    warnings.add(`Anyone may claim the tasks of ${someOf([...strangers])}, since no agent here has that name.`);

  /** A title alone is no proof that the ticked item is this task, and not a twin that never had one. */
  const isToComplete = (item: PlanItem, task: Task) =>
    item.state === 'done' && task.status === 'pending' && task.key === item.key;

  /** An import never edits a task, so where the file has come to disagree with one, it says so. */
  function warnOfDrift(item: PlanItem, task: Task): void {
    const dependsOn = new Set(task.depends_on);
    const added = [...(blockers.get(item)?.items ?? [])].filter((blocker) => {
      const other = matches.get(blocker);
      return !other || !(isOver(other) || isToComplete(blocker, other) || dependsOn.has(other.id));
    });
    const change = item.reason ? `is now ${item.reason}` : `now waits for ${count(added.length, 'more task')}`;
    if (item.reason || added.length > 0)
      warnings.add(atLine(item.line, `this ${change}, but task ${task.id} stays as it is. Edit or cancel it here.`));
  }

  const changes: Changes = { create, complete: [], existing: [], skipped: [], warnings: [] };
  for (const item of plan.items) {
    const task = matches.get(item);
    const reason = heldBack.get(item) ?? item.reason;
    if (task && isToComplete(item, task)) changes.complete.push({ item, task });
    else if (task) {
      changes.existing.push({ item, task });
      if (task.status === 'pending' && item.state === 'done') {
        const doubt = `task ${task.id} had this title in another place, and stays pending. If it is the same, complete it here.`;
        warnings.add(atLine(item.line, `this is ${item.reason}, but ${doubt}`));
      } else if (task.status === 'pending') warnOfDrift(item, task);
      else if (item.state === 'done' && !isOver(task))
        warnings.add(
          atLine(item.line, `this is ${item.reason}, but task ${task.id} is ${task.status} and was left alone.`),
        );
    } else if (reason) changes.skipped.push({ item, reason });
  }
  return { ...changes, complete: dependentsFirst(changes.complete, tasks), warnings: [...warnings] };
}
