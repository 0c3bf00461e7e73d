import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { asWritten } from './markdown.ts';

test.each([
  ['Plain words, too.', 'Plain words, too.'],
  ['Delete src/__init__.py and **/old/**?', 'Delete `src/__init__.py` and `**/old/**?`'],
  ['Ask @all about #12', 'Ask `@all` about `#12`'],
  ['Run `npm test`, twice', 'Run `npm test`, twice'],
  ['One\n\n# Two', 'One `#` Two'],
])('%j is written as %j', (text, written) => {
  expect(asWritten(text)).toBe(written);
});

test('a plain Markdown parser draws any text as text and code, and drops nothing but backticks', () => {
  const parser = new MarkdownIt({ html: true });
  const piece = fc.constantFrom(...'a b ** _ ` `` [ ]( ) < > &amp; \\ ~~ ! .'.split(' '), ' ', '\n');
  const bare = (text) => text.replace(/[`\s]/g, '');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const text = pieces.join('');
      const [{ children }] = parser.parseInline(`: ${asWritten(text)}`, {});
      expect(children.filter(({ type }) => type !== 'text' && type !== 'code_inline')).toEqual([]);
      expect(bare(children.map(({ content }) => content).join(''))).toBe(bare(`:${text}`));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
