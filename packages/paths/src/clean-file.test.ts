import { expect, test } from 'vitest';
import { cleanFile, cleanPattern, covers } from './index.ts';

const place = { roots: ['/home/kim/blog', '/mnt/{a,b}'] };
const isCovered = (pattern, name) => covers(cleanPattern(pattern, place), cleanFile(name, place));

test.each([
  '!a',
  '{a,b}',
  '*',
  'a\nb',
  ' a ',
  ' ',
  '+(a|b)',
  'a\\b',
  '..\\a',
  '\\',
  'c:/a',
  'a/'.repeat(2000).concat('b'),
])('a name that git can hold is kept as it is (%#)', (name) => {
  expect(cleanFile(name, place).text).toBe(name);
  expect(isCovered('.', name)).toBe(true);
});

test.each([
  ['./lib//old/../Feed.rb', place, 'lib/Feed.rb'],
  ['e\u0301.rb', place, '\u00e9.rb'],
  ['/mnt/{a,b}/feed.rb', place, 'feed.rb'],
  ['../feed.rb', { ...place, subfolder: '[a]*/b' }, '[a]*/feed.rb'],
  ['/home/kim/blog/feed.rb', { ...place, subfolder: 'web' }, 'feed.rb'],
  ['d:\\blog\\pages\\[post].vue', { roots: ['D:/blog'] }, 'pages/[post].vue'],
])('%j is given from the root', (input, from, text) => {
  expect(cleanFile(input, from).text).toBe(text);
});

test.each([
  ['', { ...place, subfolder: 'web' }, 'invalid_pattern'],
  ['/home/kim/blog', place, 'invalid_pattern'],
  ['../feed.rb', place, 'path_outside_project'],
  ['/mnt/a/feed.rb', place, 'path_outside_project'],
  ['E:\\feed.rb', { roots: ['D:/blog'] }, 'path_outside_project'],
  ['E:\\feed.rb', { roots: [] }, 'path_outside_project'],
])('%j is refused', (input, from, code) => {
  expect(() => cleanFile(input, from)).toThrow(expect.objectContaining({ code }));
});

test.each([
  ['lib/feed.rb', 'lib/*.rb', false],
  ['a.rb', '{a,b}.rb', false],
  ['lib/feed.rb', 'lib', false],
  ['lib/**', 'lib', false],
  ['*.js', 'chart.js/a.css', false],
  ['chart.js', 'chart.js/a.css', true],
  ['{chart.js,b}', 'chart.js/a.css', true],
  ['LIB/*.rb', 'lib/FEED.RB', true],
  ['a?b.rb', 'a\nb.rb', true],
  ['lib/*.rb', 'lib\\feed.rb', true],
  ['*.rb', 'lib\\feed.rb', true],
])('%j covers the file %j: %s', (pattern, name, expected) => {
  expect(isCovered(pattern, name)).toBe(expected);
});
