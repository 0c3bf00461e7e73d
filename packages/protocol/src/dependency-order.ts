/**
 * The items with each one after all that it depends on, and otherwise in the order given. If there is no such order,
 * it gives a cycle instead, in which each item depends on the next and the last on the first.
 */
export function dependencyOrder<Item>(
  items: Iterable<Item>,
  dependenciesOf: (item: Item) => Iterable<Item>,
): { order: Item[]; cycle?: undefined } | { cycle: Item[] } {
  const placed = new Set<Item>();
  const entered = new Set<Item>();
  // A stack and no recursion, since a chain may be thousands long.
  const path: { item: Item; rest: Iterator<Item> }[] = [];
  const starts = items[Symbol.iterator]();
  for (;;) {
    const next = (path.at(-1)?.rest ?? starts).next();
    if (next.done) {
      const finished = path.pop();
      if (!finished) return { order: [...placed] };
      placed.add(finished.item);
    } else if (!entered.has(next.value)) {
      entered.add(next.value);
      path.push({ item: next.value, rest: dependenciesOf(next.value)[Symbol.iterator]() });
    } else if (!placed.has(next.value)) {
      const walked = path.map(({ item }) => item);
      return { cycle: walked.slice(walked.indexOf(next.value)) };
    }
  }
}

/** Such as "a -> b -> a". The middle of a long one is left out. */
export function describeDependencyCycle(names: string[]): string {
  const shown = names.length > 10 ? [...names.slice(0, 8), `${names.length - 9} more`, names.at(-1)] : names;
  return [...shown, names[0]].join(' -> ');
}
