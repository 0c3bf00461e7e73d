import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withHead, withTail } from './merge-pages.ts';

const ordering = { rankOf: ({ rank }) => rank, idOf: ({ id }) => id };
const PAGE = 4;

test('whatever is bumped between refreshes, paging to the end gives every thread once and in order', () => {
  const rounds = fc.array(fc.record({ bumped: fc.array(fc.nat(15)), pagesOn: fc.boolean() }));
  const property = fc.property(rounds, (steps) => {
    let threads = [];
    let rank = 0;
    const page = (before = Number.POSITIVE_INFINITY) => {
      const below = threads.filter((thread) => thread.rank < before);
      return { items: below.slice(0, PAGE), has_more: below.length > PAGE };
    };
    const pageOn = (list) => (list.has_more ? withTail(list, page(list.items.at(-1).rank), ordering) : list);

    let list = page();
    for (const { bumped, pagesOn } of steps) {
      for (const id of bumped) threads = [{ id, rank: ++rank }, ...threads.filter((thread) => thread.id !== id)];
      if (pagesOn) list = pageOn(list);
      list = withHead(list, page(), ordering);
    }
    while (list.has_more) list = pageOn(list);

    expect(list.items).toEqual(threads);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
