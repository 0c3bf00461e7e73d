/** Works out what each open item really waits for, through its parents and through the groups that it names. */

import { quote } from '@agent-mail/protocol';
import { atLine, PLAN_LIMITS, PlanError, type PlanItem } from './plan.ts';

export interface Blockers {
  /** Items whose work is unfinished. */
  items: Set<PlanItem>;
  /** Keys that are not in the file, each with the line that names it. */
  missing: Map<string, number>;
}

/** The blockers of each open item. */
export function findBlockers(
  items: PlanItem[],
  { isUnfinished, nameOf }: { isUnfinished(item: PlanItem): boolean; nameOf(item: PlanItem): string },
  warnings: Set<string>,
): Map<PlanItem, Blockers> {
  const byKey = new Map(items.map((item) => [item.key, item]));
  const children = new Map(items.map((item): [string, PlanItem[]] => [item.key, []]));
  for (const item of items) for (const parent of item.parents) children.get(parent)?.push(item);

  let steps = 0;
  /** All that can be reached from `start`, itself first. A circle does no harm. */
  function reach(start: PlanItem, next: (item: PlanItem) => (PlanItem | undefined)[]): Set<PlanItem> {
    const reached = new Set([start]);
    for (const item of reached) {
      const found = next(item);
      steps += 1 + found.length;
      if (steps > PLAN_LIMITS.links) {
        const advice = 'Let fewer tasks wait for whole epics or phases, or split the file.';
        throw new PlanError(`there are more than ${PLAN_LIMITS.links} dependencies to follow. ${advice}`, start.line);
      }
      for (const other of found) if (other) reached.add(other);
    }
    return reached;
  }

  const lineages = new Map<PlanItem, Set<PlanItem>>();
  /** The item and all that it is part of. */
  function lineageOf(item: PlanItem): Set<PlanItem> {
    const lineage = lineages.get(item) ?? reach(item, ({ parents }) => parents.map((key) => byKey.get(key)));
    lineages.set(item, lineage);
    return lineage;
  }

  /** The work that stands for an item: itself, or all that is in a group. With all of that ticked, also what the group waits for. */
  function workOf(named: PlanItem): PlanItem[] {
    const work: PlanItem[][] = [];
    reach(named, (item) => {
      const isGroup = item.state === 'group';
      const inside = [...reach(item, ({ key }) => (isGroup && children.get(key)) || [])].filter(isUnfinished);
      work.push(inside);
      return isGroup && inside.every(({ state }) => state === 'done') ? item.waitsFor.map((key) => byKey.get(key)) : [];
    });
    return work.flat();
  }

  function blockersOf(item: PlanItem): Blockers {
    const blockers: Blockers = { items: new Set(), missing: new Map() };
    for (const holder of lineageOf(item)) {
      if (holder.state === 'done' || holder.state === 'ignored') continue;
      if (holder.state === 'later') blockers.items.add(holder);
      const warn = (text: string) => warnings.add(atLine(holder.line, `${nameOf(holder)} ${text}`));
      for (const key of holder.parents)
        if (!byKey.has(key)) warn(`is part of ${quote(key)}, which is not in the file.`);
      steps += holder.parents.length + holder.waitsFor.length;
      for (const key of holder.waitsFor) {
        const named = byKey.get(key);
        if (!named) blockers.missing.set(key, holder.line);
        else if (named.state === 'ignored') warn(`does not wait for ${nameOf(named)}, which is ${named.reason}.`);
        else if (named.state === 'group' && lineageOf(holder).has(named))
          warn(`does not wait for ${nameOf(named)}, since it is part of that.`);
        // A parent often waits for its own children, which must not make them wait for each other.
        else
          for (const work of workOf(named))
            if (holder === item || !lineageOf(work).has(holder)) blockers.items.add(work);
      }
    }
    return blockers;
  }

  return new Map(items.filter(({ state }) => state === 'open').map((item) => [item, blockersOf(item)]));
}
