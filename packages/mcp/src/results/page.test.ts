import { expect, test } from 'vitest';
import { AFTER_ID, fitPage } from './page.ts';
import { renderList } from './render.ts';

test("a page's own warnings count towards its cap", () => {
  const items = Array.from({ length: 500 }, (_, id) => ({ id, snippet: 'x'.repeat(50) }));
  const page = { items, has_more: false, warnings: ['語'.repeat(800)] };
  const { rows, notes } = fitPage(page, AFTER_ID, { isBrief: true });
  const texts = renderList(rows, notes).content.map(({ text }) => text);
  expect(notes.warnings).toEqual(page.warnings);
  expect(Buffer.byteLength(texts.join(''))).toBeLessThanOrEqual(16_000);
});
