import type { Ordering } from '../data/merge-pages.ts';

export interface Shown<Item> {
  items: Item[];
  /** The ranks of the first and last items, from when they were placed. */
  top: number;
  bottom: number;
}

export function inNewOrder<Item>(items: Item[], { rankOf }: Ordering<Item>): Shown<Item> {
  const [first, last] = [items[0], items.at(-1)];
  return { items, top: first ? rankOf(first) : 0, bottom: last ? rankOf(last) : 0 };
}

/** The rows that are shown keep their places and get their new contents. Only older rows are added, at the end. */
export function inHeldOrder<Item>(shown: Shown<Item>, items: Item[], ordering: Ordering<Item>): Shown<Item> {
  const { rankOf, idOf } = ordering;
  const current = new Map(items.map((item) => [idOf(item), item]));
  const kept = shown.items.flatMap((item) => current.get(idOf(item)) ?? []);
  if (kept.length === 0) return inNewOrder(items, ordering);
  const older = items.filter((item) => rankOf(item) < shown.bottom);
  const last = older.at(-1);
  return { items: [...kept, ...older], top: shown.top, bottom: last ? rankOf(last) : shown.bottom };
}
