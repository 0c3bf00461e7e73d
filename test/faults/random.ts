import { createHash } from 'node:crypto';

/** Choices that depend only on the seed and on how many were made before. */
export function seeded(seed) {
  let draws = 0;
  const below = (bound) => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() % bound;
  const shuffled = (items) =>
    items
      .map((item) => ({ item, rank: below(2 ** 32) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  return { below, shuffled, pick: (items) => items[below(items.length)] };
}
