import { sql } from 'drizzle-orm';
import type { Session } from '../../db/session.ts';
import { rowsOf } from '../../db/sql.ts';
import { reasonOf } from '../../startup-error.ts';
import { columnList } from './contents.ts';
import type { Row } from './format.ts';
import { faultAt, refuseImport } from './lines.ts';
import type { Entry } from './read.ts';

const BATCH_CHARACTERS = 500_000;
const UNIQUE_VIOLATION = '23505';
/** The SQLSTATE classes that blame a value or a constraint. */
const BAD_DATA = /^2[23]/;

function restored({ line, part, row }: Entry): Row {
  try {
    return part.derived?.restore(row) ?? row;
  } catch {
    throw faultAt(line, `lacks a field that a row of ${part.name} needs. Export again.`);
  }
}

function explain(error: unknown, first: Entry, last: Entry): unknown {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  if (!BAD_DATA.test(code)) return error;
  const where = first === last ? `on line ${first.line}` : `in lines ${first.line} to ${last.line}`;
  const fault =
    code === UNIQUE_VIOLATION
      ? 'has an id that is in use on this server, and an import keeps ids. Import into an empty server.'
      : `does not fit the database (${reasonOf(error)}). Export again.`;
  return refuseImport(`A row of ${first.part.name} ${where} ${fault}`, { line: first.line });
}

/** Inserts rows in batches of bounded size. */
export class RowLoader {
  readonly #tx: Session;
  #batch: Entry[] = [];
  #size = 0;
  #shape = '';

  constructor(tx: Session) {
    this.#tx = tx;
  }

  async add(entry: Entry): Promise<void> {
    const shape = `${entry.part.name} ${Object.keys(entry.row)}`;
    if (shape !== this.#shape || this.#size >= BATCH_CHARACTERS) await this.flush();
    this.#shape = shape;
    this.#size += entry.size;
    this.#batch.push(entry);
  }

  async flush(): Promise<void> {
    const batch = this.#batch;
    const [first] = batch;
    if (!first) return;
    this.#batch = [];
    this.#size = 0;
    const rows = batch.map(restored);
    const names = Object.keys(rows[0] ?? {});
    if (names.length === 0) throw faultAt(first.line, 'is an empty row. Export again.');
    // Only the file's own columns are named, so that those added since it was written take their defaults.
    const [columns, { table }] = [columnList(names), first.part];
    await this.#tx
      .query(sql`insert into ${table} (${columns}) select ${columns} from ${rowsOf(table, rows)}`)
      .catch((error) => {
        throw explain(error, first, batch.at(-1) ?? first);
      });
  }
}
