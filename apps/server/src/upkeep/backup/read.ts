import { checkJsonDepth, LIMITS, quote } from '@agent-mail/protocol';
import { PARTS, type Part } from './contents.ts';
import { Chain, FORMAT, FORMAT_VERSION, Header, isObject, type Row } from './format.ts';
import { faultAt, type Line, readLines, refuseImport } from './lines.ts';

export interface Entry {
  line: number;
  /** Its length in the file. */
  size: number;
  part: Part;
  row: Row;
}

const GET_ANOTHER = 'Use an untouched copy of the file, or export again.';
const UPGRADE = 'Upgrade this server to the release that wrote the file.';
/** A line and its row lie around the deepest value that a caller can store. */
const DEEPEST = LIMITS.jsonDepth + 2;

const KNOWN = new Map(
  PARTS.map((part) => [
    part.name,
    { part, fields: new Set([...part.columns, ...Object.keys(part.derived?.from ?? {})]) },
  ]),
);

function parse(text: string): Row | undefined {
  try {
    const value: unknown = JSON.parse(text);
    checkJsonDepth(value, DEEPEST);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function checkedContent({ number, text, ended }: Line, chain: Chain): Row {
  const parsed = parse(text);
  if (!parsed) throw faultAt(number, `${ended ? 'is damaged: it is no JSON object' : 'is cut short'}. ${GET_ANOTHER}`);
  const { sum, ...content } = parsed;
  if (sum === chain.add(content)) return content;
  throw faultAt(number, `does not match its checksum: it was changed, or a line before it is missing. ${GET_ANOTHER}`);
}

function headerOf(line: Line, chain: Chain): Header {
  // The version is read first, since a later format may have other sums.
  const { format, version } = parse(line.text) ?? {};
  if (format !== FORMAT)
    throw faultAt(line.number, 'is not the header of an export. Give a whole file that "agent-mail export" wrote.');
  if (typeof version === 'number' && version > FORMAT_VERSION)
    throw faultAt(line.number, `names format ${version}, and this server reads up to ${FORMAT_VERSION}. ${UPGRADE}`);
  const header = Header.safeParse(checkedContent(line, chain)).data;
  if (!header) throw faultAt(line.number, `is a header that lacks a field. ${GET_ANOTHER}`);
  return header;
}

function entryOf({ number, text }: Line, { table, row }: Row): Entry {
  if (typeof table !== 'string' || !isObject(row)) throw faultAt(number, `is no row of a table. ${GET_ANOTHER}`);
  const known = KNOWN.get(table);
  if (!known) throw faultAt(number, `is of the unknown table ${quote(table)}. ${UPGRADE}`);
  const unknown = Object.keys(row).find((field) => !known.fields.has(field));
  if (unknown !== undefined) throw faultAt(number, `has the unknown field ${quote(unknown)}. ${UPGRADE}`);
  return { line: number, size: text.length, part: known.part, row };
}

/** Hands over an export's rows in order, and resolves only if the file is whole. It rejects at the first bad line. */
export async function readExport(
  chunks: AsyncIterable<Uint8Array>,
  onEntry: (entry: Entry) => void | Promise<void>,
): Promise<Header> {
  const chain = new Chain();
  let header: Header | undefined;
  let lastLine = 0;
  let whole = false;
  for await (const line of readLines(chunks)) {
    if (whole) throw faultAt(line.number, 'comes after the end of the export. Keep each export in a file of its own.');
    lastLine = line.number;
    if (!header) {
      header = headerOf(line, chain);
      continue;
    }
    const content = checkedContent(line, chain);
    if (content.end === true) whole = true;
    else await onEntry(entryOf(line, content));
  }
  if (!header) throw refuseImport('The file is empty. The export that was to write it has failed; export again.');
  if (!whole) throw faultAt(lastLine, `is the last, and the trailer is missing: the file is cut short. ${GET_ANOTHER}`);
  return header;
}
