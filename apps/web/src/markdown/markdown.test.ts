import fc from 'fast-check';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { elementsOf } from './elements.tsx';
import { parseMarkdown } from './parse.ts';

const ENTITIES = { '&lt;': '<', '&gt;': '>', '&amp;': '&', '&quot;': '"', '&#x27;': "'" };
const html = (text) => renderToStaticMarkup(elementsOf(parseMarkdown(text)));
const textOf = (markup) =>
  markup
    .replaceAll('<br/>', '\n')
    .replace(/<[^>]*>/g, '')
    .replace(/&[^;]+;/g, (entity) => ENTITIES[entity]);
const shown = (text) => textOf(html(text)).trimEnd();
const within = (tags, text) =>
  [...html(text).matchAll(new RegExp(`<(${tags})(?: [^>]*)?>(.*?)</\\1>`, 'gs'))].map((match) => textOf(match[2]));

test.each([
  'May I delete src/__init__.py and src/**/old/**?',
  'src/**/*.ts and lib/**/*.js, **/* and **/dist/**',
  '*.ts and *.js, *test*, *.test.* and *_test.go or test_*',
  '__init__, _private_, a_b_c and __proto__.x',
  '2*3*4, 2**3**4, f(*args, **kwargs) and (a)**2',
  String.raw`C:\Users\me\.config, \\server\share, a\_b and \d+\.\*`,
  'make \\\nall',
  '~/x ~/y, a~ b~ and HEAD~~ or x~~y~~z',
  'Array<string>, <path>, <std::vector> and Ann <ann@example.com>',
  '&amp; &lt; &#35; ?a=1&copy;',
  '[id]/page.tsx, [a](b), handlers[0](), x[1]( ) and ![a](b.png)',
  '[the file](src/__init__.py:42)',
  'https://example.com/a%20b/__init__.py',
  `["**", "**"], '**' or '**', “**” or “**”, (**) or (**), {**,a} and {a,**}`,
  'if old:\n    remove()\n\tkeep()',
  '#123',
  '[WARN]: disk-full "sda1"',
  '>= 5',
  '>>> print(1)',
  '* * * * * backup',
  '@@ -1,3 +1,3 @@\n # comment\n-    old()\n+    new()\n-',
])('%j is shown as it was written', (text) => {
  expect(shown(text)).toBe(text);
});

test('no character of a path is lost, wherever it stands', () => {
  const pieces = String.raw`a é 7 .ts * _ __ ~ - . \ [id] [a](b) () (g) {a,b} <T> &amp; # $ @ ! ? +`.split(' ');
  const name = fc
    .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 })
    .map((parts) => parts.join(''))
    // In a glob, two stars are a whole segment.
    .filter((text) => !/\*\*|~~/.test(text));
  const path = fc
    .tuple(fc.array(fc.oneof(name, fc.constant('**')), { minLength: 1, maxLength: 4 }), fc.constantFrom('/', '\\'))
    .map(([segments, slash]) => segments.join(slash))
    .filter((text) => text !== '**');
  const places = ['See %', '- See %', '> See (%).', '## See % now', '**See % now**', '| a |\n|---|\n| % |'];
  fc.assert(
    fc.property(fc.array(path, { minLength: 1, maxLength: 4 }), fc.constantFrom(...places), (paths, place) => {
      const words = paths.join(' and ');
      expect(shown(place.replace('%', () => words))).toContain(words);
    }),
    { seed: 20, numRuns: 3000 },
  );
});

test.each([
  [
    'strong',
    '**a**, (**b c**) **Note:** **Done.** **`d`** **.env** "**e**"',
    ['a', 'b c', 'Note:', 'Done.', 'd', '.env', 'e'],
  ],
  ['strong', '**Delete src/__init__.py and *.ts** but not src/**', ['Delete src/__init__.py and *.ts']],
  ['strong', '**Hold "**" now**, (**"a"**) and **"b"**, too', ['Hold "**" now', '"a"', '"b"']],
  ['strong', 'これは**重要**です', ['重要']],
  ['em', '*one* and _two words_', ['one', 'two words']],
  ['s', '~~old~~ new', ['old']],
  ['a', '[**docs**](https://example.com) <https://example.org>', ['docs', 'https://example.org']],
  ['figcaption', '```src/a.ts\nx\n```', ['src/a.ts']],
  ['td', '| a |\n|---|\n| 1 |\n\n| a | b |\n|---|---|\n| `string | null` | 2 |', ['1', 'string | null', '2']],
  ['td', '| a | b |\n|---|---|\n| `ls \\| wc` | a \\| b |', ['ls | wc', 'a | b']],
  ['td', '> a | b\r\n> --|--\r\n> 1 | 2 | three\r\n> 4 |', ['1', '2 | three', '4', '']],
  ['td', '- | a | b |\n  |---|---|\n  | | 2 | ', ['', '2']],
])('<%s> is drawn in %j', (tag, text, contents) => {
  expect(within(tag, text)).toEqual(contents);
});

test('a list keeps the numbers and the signs that were written', () => {
  expect(html('3. a\n7. b').match(/value="\d+"/g)).toEqual(['value="3"', 'value="7"']);
  expect(html('- old\n+ new').match(/data-bullet="."/g)).toEqual(['data-bullet="-"', 'data-bullet="+"']);
});
