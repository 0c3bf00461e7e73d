import { cutAt } from '@agent-mail/protocol';
import stringWidth from 'string-width';
import { print } from './print.ts';
import { safeLine } from './safe-text.ts';

/** Each heading, with how to get its cell from a row. The last column is the one that is cut to fit. */
export type Columns<Row> = Record<string, (row: Row) => string | number | null | undefined>;

const GAP = '  ';
const NARROWEST_LAST_COLUMN = 20;

function fit(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  let start = cutAt(text, width * 4);
  while (stringWidth(start) >= width) start = cutAt(start, start.length - 1);
  return `${start}…`;
}

export function formatTable<Row>(rows: Row[], columns: Columns<Row>, width = Number.POSITIVE_INFINITY): string {
  const cellsOf = (row: Row) => Object.values(columns).map((cell) => safeLine(String(cell(row) ?? '')));
  const headings = Object.keys(columns);
  const lines = [headings, ...rows.map(cellsOf)];
  const widths = headings
    .slice(0, -1)
    .map((_, column) => lines.reduce((widest, cells) => Math.max(widest, stringWidth(cells[column] ?? '')), 0));
  const used = widths.reduce((sum, columnWidth) => sum + columnWidth + GAP.length, 0);
  const layOut = (cell: string, column: number) => {
    const columnWidth = widths[column];
    if (columnWidth === undefined) return fit(cell, Math.max(width - used, NARROWEST_LAST_COLUMN));
    return cell + ' '.repeat(columnWidth - stringWidth(cell));
  };
  return lines.map((cells) => cells.map(layOut).join(GAP).trimEnd()).join('\n');
}

/** Prints the rows within the terminal's width, or whole into a pipe. With no rows it prints `whenEmpty`. */
export function printTable<Row>(rows: Row[], columns: Columns<Row>, whenEmpty: string): void {
  print(rows.length === 0 ? whenEmpty : formatTable(rows, columns, process.stdout.columns || undefined));
}
