import { expect, test } from 'vitest';
import { formatTable } from './table.ts';

const columns = { A: ([first]) => first, B: ([, second]) => second };

test('columns line up by what a terminal shows, and a cell is one line', () => {
  expect(
    formatTable(
      [
        ['日本', 'x\ny'],
        ['a', null],
      ],
      columns,
    ),
  ).toBe('A     B\n日本  x y\na');
});

test('the last column is cut to the width, between whole emoji', () => {
  expect(formatTable([['a', '👩‍👩‍👧'.repeat(30)]], columns, 25)).toBe(`A  B\na  ${'👩‍👩‍👧'.repeat(10)}…`);
});
