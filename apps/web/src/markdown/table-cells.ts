import type { StateCore } from 'markdown-it';

/** The parser has replaced every NUL by now, so one can stand in for a pipe that is no border. */
const KEPT_PIPE = '\0';

function cellsOf(line: string, columns: number): string[] {
  const cells = line
    .replace(/`[^`]*`|\\\|/g, (text) => text.replace(/\\?\|/g, KEPT_PIPE))
    .trimEnd()
    .replace(/^[\s>]*\|?|\|$/g, '')
    .split('|');
  const last = cells.splice(columns - 1).join('|');
  return [...cells, last].map((cell) => cell.replaceAll(KEPT_PIPE, '|').trim());
}

/**
 * Markdown splits a row at a pipe inside code too, and drops the cells that go beyond the header. This splits the rows
 * again: code stays whole, and the last cell takes what is left over.
 */
export function keepTableCells({ src, tokens }: StateCore): void {
  const lines = src.split('\n');
  let columns = 0;
  let cells: string[] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.type === 'table_open') columns = 0;
    if (token.type === 'th_open') columns += 1;
    if (token.type === 'tr_open' && token.map && columns > 0) cells = cellsOf(lines[token.map[0]] ?? '', columns);
    if (tokens[index - 1]?.type === 'td_open') token.content = cells.shift() ?? '';
  }
}
