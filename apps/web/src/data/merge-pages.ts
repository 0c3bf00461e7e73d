import type { Page } from '@agent-mail/protocol';

export interface Ordering<Item> {
  /** Falls along the list. It is what `before_id` takes. */
  rankOf(item: Item): number;
  /** Stays the same when the item moves up. */
  idOf(item: Item): string | number;
}

/** A freshly read start of a newest-first list, followed by the known items below it. */
export function withHead<Item>(known: Page<Item>, head: Page<Item>, { rankOf, idOf }: Ordering<Item>): Page<Item> {
  const [newestKnown] = known.items;
  const last = head.items.at(-1);
  // Where the two do not meet, the items between them are unknown.
  if (!head.has_more || !last || !newestKnown || rankOf(last) > rankOf(newestKnown)) return head;
  const fresh = new Set(head.items.map(idOf));
  const below = known.items.filter((item) => rankOf(item) < rankOf(last) && !fresh.has(idOf(item)));
  return { items: [...head.items, ...below], has_more: known.has_more || below.length === 0 };
}

export function withTail<Item>(known: Page<Item>, tail: Page<Item>, { idOf }: Ordering<Item>): Page<Item> {
  const ids = new Set(known.items.map(idOf));
  return { items: [...known.items, ...tail.items.filter((item) => !ids.has(idOf(item)))], has_more: tail.has_more };
}

export const BY_ID: Ordering<{ id: number }> = { rankOf: ({ id }) => id, idOf: ({ id }) => id };
