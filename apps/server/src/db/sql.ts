/** Small pieces of SQL that many queries share. */
import { type Placeholder, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';

/** A value, or its place in a query that is built once with `prepare`. */
export type Param<Value> = Value | Placeholder;

const jsonText = { mapToDriverValue: (value: unknown) => JSON.stringify(value) };

// A list is one parameter whatever its size, so that a statement's text stays the same and the statement stays
// prepared. Use these and `insertRows`, and not drizzle's `inArray` or a `values` of many rows.

export const texts = (values: Param<readonly string[]>): SQL => sql`${sql.param(values)}::text[]`;
export const integers = (values: Param<readonly number[]>): SQL => sql`${sql.param(values)}::bigint[]`;
export const json = (value: unknown): SQL => sql`${sql.param(value, jsonText)}::text::json`;

export const isAnyOf = (column: SQLWrapper, list: SQL): SQL => sql`${column} = any(${list})`;

/** For a caller's number that is compared with a 32-bit column. One that is too large then simply matches nothing. */
export const asBigint = (value: number): SQL => sql`${value}::bigint`;

/** For an order that a caller sees, which must be the same in every locale. */
export const inByteOrder = (text: SQLWrapper): SQL => sql`${text} collate "C"`;

/**
 * For comparing in any letter case. Plain `lower` goes by the database's locale, in which `Ä` may have no lower case,
 * and that of `I` may not be `i`. Unicode's collations still differ on a final `Σ`, and on the dot of `İ`.
 */
export const lowerCase = (text: SQLWrapper | string | null): SQL =>
  sql`replace(replace(lower(${text}::text collate agent_mail.unicode), 'ς', 'σ'), 'i\u0307', 'i')`;

/** Rows of a table's type, to select from or join. Columns that are left out are null. */
export function rowsOf<Table extends PgTable>(
  table: Table,
  rows: Param<readonly Partial<Table['$inferSelect']>[]>,
): SQL {
  return sql`json_populate_recordset(null::${table}, ${json(rows)})`;
}

/** Inserts whole rows. */
export function insertRows<Table extends PgTable>(table: Table, rows: Param<readonly Table['$inferSelect'][]>): SQL {
  return sql`insert into ${table} select * from ${rowsOf(table, rows)}`;
}

/** `and <condition>` when a filter is in use, and otherwise nothing. */
export function andIf(inUse: unknown, condition: SQL): SQL {
  return inUse === undefined || inUse === false ? sql.empty() : sql` and ${condition}`;
}

/**
 * Means `column = value`, for a query that also orders by that column first. Written as a range, it makes the planner
 * use the index that starts with the column. Given a plain `=`, the planner drops the column from the order, and may
 * then walk a wider index and filter, which is slow where the matches lie far from that index's start.
 */
export function equalsAsRange(column: SQL, value: SQL | string | number): SQL {
  return sql`${column} between ${value} and ${value}`;
}

/**
 * Ends a subquery that must be planned by itself. `offset 0` changes no result, but it stops Postgres from merging the
 * subquery into the query around it, and so from choosing another index or join order than the one written.
 */
export const PLANNED_APART = sql.raw('offset 0');
