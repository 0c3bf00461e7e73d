import { expect, test } from 'vitest';
import { foldCase, foldCode } from './case-fold.ts';

test('text and single characters fold alike, and folding twice changes nothing', () => {
  const wrong = [];
  for (let code = 0; code < 0x20000; code++) {
    const folded = foldCode(code);
    if (foldCase(String.fromCodePoint(code)) !== String.fromCodePoint(folded) || foldCode(folded) !== folded)
      wrong.push(code);
  }
  expect(wrong).toEqual([]);
});
