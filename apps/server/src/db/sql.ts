import { getTableColumns, type SQL, sql } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';

// Each of these is one parameter whatever its size, so a statement's text stays the same and stays prepared.

export const json = (value: unknown): SQL => sql`${JSON.stringify(value)}::text::json`;
export const texts = (values: readonly string[]): SQL => sql`${sql.param(values)}::text[]`;
export const integers = (values: readonly number[]): SQL => sql`${sql.param(values)}::bigint[]`;

/** A placeholder of a statement that is precompiled. */
export const given = (name: string, type: string): SQL => sql`${sql.placeholder(name)}::${sql.raw(type)}`;

/** The same for a list, hidden from the planner, which would think it worth planning anew for each length. */
export const givenList = (name: string, type: string): SQL =>
  sql`(select ${given(name, `${type}[]`)})::${sql.raw(type)}[]`;

/** Rows of a table's type, to select from or join. Columns that are left out are null. */
export function rowsOf<Table extends PgTable>(table: Table, rows: readonly Partial<Table['$inferSelect']>[]): SQL {
  return sql`json_populate_recordset(null::${table}, ${json(rows)})`;
}

/** Inserts whole rows. */
export function insertRows<Table extends PgTable>(table: Table, rows: readonly Table['$inferSelect'][]): SQL {
  return sql`insert into ${table} select * from ${rowsOf(table, rows)}`;
}

/** A `set` list for the columns named in `values`, leaving out those that are undefined. */
export function assign<Table extends PgTable>(table: Table, values: Partial<Table['$inferSelect']>): SQL {
  const byName: Record<string, unknown> = values;
  const columns = sql.raw(
    Object.keys(getTableColumns(table))
      .filter((name) => byName[name] !== undefined)
      .map((name) => `"${name}"`)
      .join(', '),
  );
  return sql`(${columns}) = (select ${columns} from ${rowsOf(table, [values])})`;
}

/** `and <condition>` when a filter is in use, and otherwise nothing. */
export function andIf(inUse: unknown, condition: SQL): SQL {
  return inUse === undefined || inUse === false ? sql.empty() : sql` and ${condition}`;
}

/**
 * Equality, for a column that the query also orders by first. Given a plain `=`, the planner may walk a wider index
 * in id order and filter, which takes for ever where the matches lie far from its start.
 */
export function pinned(column: SQL, value: SQL | string | number): SQL {
  return sql`${column} between ${value} and ${value}`;
}
