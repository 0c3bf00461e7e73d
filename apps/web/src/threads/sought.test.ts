import { expect, test } from 'vitest';
import { matchesIn } from '../ui/marked.tsx';
import { soughtBy } from './sought.ts';

test.each([
  ['bd-7', 'bd-70, bd-7.2, abd-7, 7 and BD-7', ['bd-7', 'BD-7']],
  ['"rate limit"', 'The rate of the rate\nlimit', ['rate\nlimit']],
  ['evict*', 'Eviction, revict', ['Evict']],
  ['cafe OR Tée', 'Café or tee', ['Café', 'tee']],
  ['認証', 'ユーザー認証です', ['認証']],
  ['api', 'このAPIです', ['API']],
  ['-> (*', 'a -> (*b)', ['->', '(*']],
  ['cache -cold NOT warm from:ann topic:"a b"', 'Ann: a cold, warm cache b', ['cache']],
  ['from:ann ""', 'ann', []],
])('a search for %j marks only its matches in %j', (query, text, marked) => {
  expect(matchesIn(text, soughtBy(query)).map(({ start, end }) => text.slice(start, end))).toEqual(marked);
});
