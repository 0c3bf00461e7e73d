import { expect, test } from 'vitest';
import { subjectFrom } from './markdown.ts';

test.each([
  ['## Next\n\nShip it', 'Next'],
  ['\r\n  > # **Done:** the `**` glob \r\nMore', 'Done: the `**` glob'],
  ['**Delete src/*.ts** now', 'Delete src/*.ts now'],
  ['---\n```sh\nnpm test\n```', 'npm test'],
  ['```', '```'],
  [`# ${'long '.repeat(100)}`, `${'long '.repeat(40).trim()}…`],
])('the subject of %j is %j', (body, subject) => {
  expect(subjectFrom(body)).toBe(subject);
});

test.each([
  '#123 is fixed',
  '#!/bin/sh',
  '>= 5 left',
  '- old line',
  'Delete src/__init__.py and src/**/old/**?',
  '**/a/** and **/*.ts',
  '**kwargs and src/**',
  'Swap "**" for "**" in {**,a} and {a,**}',
  '2**3**4, *test* and `**a**`',
])('%j is its own subject', (body) => {
  expect(subjectFrom(body)).toBe(body);
});
