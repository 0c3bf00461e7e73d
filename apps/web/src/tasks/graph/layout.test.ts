import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut, MOST_TASKS, widthOf } from './layout.ts';

const upTo = (last, first = 1) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const plan = (size, dependenciesOf) => new Map(upTo(size).map((id) => [id, dependenciesOf(id)]));

/** Each task with all that it depends on, directly or not. Dependencies have lower ids. */
function closureOf(dependencies) {
  const closure = new Map();
  for (const [id, parents] of dependencies)
    closure.set(id, new Set(parents.flatMap((parent) => [parent, ...closure.get(parent)])));
  return closure;
}

const overlap = (a, b) =>
  a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;

test('every task is drawn once, no blocks overlap, and the arrows say exactly what must come before what', () => {
  const picks = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 40, size: 'max' });
  const property = fc.property(picks, (picked) => {
    const tasks = plan(picked.length, (id) =>
      id === 1 ? [] : [...new Set(picked[id - 1].map((n) => 1 + (n % (id - 1))))],
    );

    const { parts, independent } = layOut(tasks);

    const drawn = [...independent, ...parts.flatMap(({ blocks }) => blocks.flatMap(({ ids }) => ids))];
    expect(drawn.sort((a, b) => a - b)).toEqual(upTo(tasks.size));
    for (const { blocks } of parts)
      expect(blocks.filter((a) => blocks.some((b) => a !== b && overlap(a, b)))).toEqual([]);
    const arrows = parts.flatMap((part) => part.arrows);
    const told = plan(tasks.size, (id) => arrows.flatMap(({ from, to }) => (to.includes(id) ? from : [])));
    expect(closureOf(told)).toEqual(closureOf(tasks));
  });
  fc.assert(property, { seed: 19, numRuns: 30 });
});

test.for([
  ['a fan', (id) => (id === 1 ? [] : id < 100 ? [1] : upTo(99, 2)), 2],
  ['phases of ten', (id) => upTo(Math.floor((id - 1) / 10) * 10), 9],
  ['a chain in which each names all before it', (id) => upTo(id - 1), 99],
  ['twenty chains', (id) => (id % 5 === 1 ? [] : [id - 1]), 80],
])("a hundred tasks as %s need few arrows and one screen's width", ([, dependenciesOf, arrows]) => {
  const { parts } = layOut(plan(100, dependenciesOf));

  expect(parts.flatMap((part) => part.arrows)).toHaveLength(arrows);
  expect(widthOf(parts)).toBeLessThan(1000);
});

test('the largest part comes first', () => {
  const { parts } = layOut(plan(5, (id) => (id === 1 || id === 3 ? [] : [id - 1])));

  expect(parts.map(({ blocks }) => blocks.flatMap(({ ids }) => ids).join())).toEqual(['3,4,5', '1,2']);
});

test('nothing is laid out past the limit of tasks or of arrows', () => {
  expect(layOut(plan(MOST_TASKS, () => [])).independent).toHaveLength(MOST_TASKS);
  expect(layOut(plan(MOST_TASKS + 1, () => []))).toBeUndefined();
  // Each of the last 25 depends on all but one of the first 25.
  expect(layOut(plan(50, (id) => (id > 25 ? upTo(25).filter((other) => other !== id - 25) : [])))).toBeUndefined();
});
