import MarkdownIt, { type Token } from 'markdown-it';

function parserWithout(...rules: string[]) {
  // A line such as `[ERROR]: timeout` would pass for a link's definition, and vanish.
  const parser = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable(['reference', ...rules]);
  // Or `README.md` and `setup.py` would be links to Moldova and Paraguay.
  parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  return parser;
}
const [parser, parserWithoutTables] = [parserWithout(), parserWithout('table')];

const cellsIn = (line: string) => line.replace(/^[\s>]*\|?|(?<!\\)\|\s*$/g, '').split(/(?<!\\)\|/).length;

/** A table drops the cells of a row that go beyond its header, as after a `|` in a command. */
function dropsCells(tokens: Token[], text: string): boolean {
  const lines = text.split(/\r\n?|\n/);
  let columns = 0;
  let isBody = false;
  return tokens.some(({ type, map }) => {
    if (type === 'table_open') [columns, isBody] = [0, false];
    if (type === 'th_open') columns += 1;
    if (type === 'tbody_open') isBody = true;
    return isBody && type === 'tr_open' && map !== null && cellsIn(lines[map[0]] ?? '') > columns;
  });
}

export function parseMarkdown(text: string): Token[] {
  const tokens = parser.parse(text, {});
  return dropsCells(tokens, text) ? parserWithoutTables.parse(text, {}) : tokens;
}
