import { expect, test } from 'vitest';
import { parseMarkdown } from './parse.ts';

const shown = (text) =>
  parseMarkdown(text)
    .map(({ content }) => content)
    .join(' ');

test.each([
  ['Delete these?\n\n[prod]: /var/lib/db', '[prod]: /var/lib/db'],
  ['[WARN]: disk-full "sda1"', '[WARN]: disk-full "sda1"'],
  ['| a | b |\n|---|---|\n| `ls | wc` | DO NOT RUN |', 'DO NOT RUN'],
  ['> a | b\r\n> --|--\r\n> 1 | 2 | three', 'three'],
])('%j keeps its words', (text, words) => {
  expect(shown(text)).toContain(words);
});

test.each([
  '| a | b |\n|---|---|\n| `ls \\| wc` | counts |',
  'a | b\n--|--\n1 | 2\n1 |',
  '> | a | b |\n> |---|---|\n> | 1 | 2 | ',
  '- | a | b |\n  |---|---|\n  | 1 | 2 |',
  '| a |\n|---|\n| 1 |\n\n| a | b |\n|---|---|\n| 1 | 2 |',
])('%j is a table', (text) => {
  expect(parseMarkdown(text).map(({ type }) => type)).toContain('table_open');
});
