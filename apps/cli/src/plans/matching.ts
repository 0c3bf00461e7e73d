/** Finds the task that each item of a plan has become in an earlier import. */

import { groupBy, type Task } from '@agent-mail/protocol';
import { isPlanKey } from './markdown.ts';
import { atLine, type Plan, type PlanItem } from './plan.ts';
import { wordsOf } from './titles.ts';

export type Matches = Map<PlanItem, Task>;

export const isOver = ({ status }: Task) => status === 'completed' || status === 'cancelled';

const zip = (items: PlanItem[], tasks: Task[]) =>
  items.flatMap((item, index) => tasks.slice(index, index + 1).map((task) => ({ item, task })));

/** An exact title includes its number. Leaves out any that has more items than tasks, or fewer. */
function pairExactTitles(items: PlanItem[], tasks: Task[]) {
  const itemsByTitle = groupBy(items, ({ title }) => title);
  return [...groupBy(tasks, ({ subject }) => subject)].flatMap(([subject, same]) => {
    const titled = itemsByTitle.get(subject) ?? [];
    return titled.length === same.length ? zip(titled, same) : [];
  });
}

/** Pairs the items and tasks of one title. Where their counts differ, exact titles and then states say more than order. */
function pairTwins(items: PlanItem[], tasks: Task[]) {
  if (items.length === tasks.length) return zip(items, tasks);
  const exact = pairExactTitles(items, tasks);
  if (exact.length === tasks.length) return exact;

  const ticked = items.filter(({ state }) => state === 'done');
  const unticked = items.filter(({ state }) => state !== 'done');
  const finished = zip(
    ticked,
    tasks.filter(({ status }) => status === 'completed' || status === 'in_review'),
  );
  const taken = new Set(finished.map(({ task }) => task));
  const rest = tasks.filter((task) => !taken.has(task)).sort((a, b) => Number(isOver(a)) - Number(isOver(b)));
  return [...finished, ...zip([...unticked, ...ticked.slice(finished.length)], rest)];
}

/** The tasks of a Markdown plan that no item has. */
function straysOf({ items }: Plan, tasks: Task[], matches: Matches): Task[] {
  const matched = new Set(matches.values());
  return tasks.filter((task) => task.thread_id === items[0]?.thread && isPlanKey(task.key ?? '') && !matched.has(task));
}

/** A Markdown task's key changes when its heading does, so an item with no task looks for one of its title. */
function matchByTitle(plan: Plan, tasks: Task[], matches: Matches, warnings: Set<string>): void {
  const work = plan.items.filter(({ state }) => state !== 'group');
  const itemsByTitle = groupBy(work, ({ title }) => wordsOf(title));
  for (const [title, strays] of groupBy(straysOf(plan, tasks, matches), ({ subject }) => wordsOf(subject))) {
    const unmatched = (itemsByTitle.get(title) ?? []).filter((item) => !matches.has(item));
    const pairs = pairTwins(unmatched, strays);
    for (const { item, task } of pairs) {
      matches.set(item, task);
      if (item.state !== 'open' || !(isOver(task) || task.status === 'in_review')) continue;
      const advice = 'which had this title under another heading. If it is new work, reword it.';
      warnings.add(atLine(item.line, `this was taken for the ${task.status} task ${task.id}, ${advice}`));
    }
    const ticked = pairs.find(({ item }) => item.state === 'done');
    if (!ticked) continue;
    const doubt = `since line ${ticked.item.line} was taken for task ${ticked.task.id}, which has this title`;
    for (const { line } of unmatched.filter((item) => item.state === 'open' && !matches.has(item)))
      warnings.add(
        atLine(line, `this counts as new work, ${doubt}. If it is not new, tick it and cancel its new task.`),
      );
  }

  for (const { id, subject } of straysOf(plan, tasks, matches).filter(({ status }) => status === 'pending')) {
    const [twin] = itemsByTitle.get(wordsOf(subject)) ?? [];
    warnings.add(
      twin
        ? `Task ${id} (${subject}) stays pending. Other tasks have had its title, so it is unclear whether line ${twin.line} means it. Complete or cancel it here once it is done or void.`
        : `Task ${id} (${subject}) is no longer in the plan, and stays pending. Cancel it if it is void.`,
    );
  }
}

export function matchItems(plan: Plan, tasks: Task[], warnings: Set<string>): Matches {
  const tasksByKey = new Map(tasks.map((task) => [task.key, task]));
  const matches: Matches = new Map();
  for (const item of plan.items) {
    const task = tasksByKey.get(item.key);
    if (task) matches.set(item, task);
  }
  if (plan.format === 'markdown') matchByTitle(plan, tasks, matches, warnings);
  return matches;
}
