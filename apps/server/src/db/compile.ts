import { getTableName, Name, Param, Placeholder, SQL, StringChunk, type Table } from 'drizzle-orm';
import { PgColumn, PgTable } from 'drizzle-orm/pg-core';
import { schema } from './columns.ts';
import type { Statement } from './engine.ts';

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
const tableName = (table: Table) => `"${schema.schemaName}"."${getTableName(table)}"`;

/**
 * A `sql` template as text and parameters. drizzle's own compiler handles every dialect and builder, and took a tenth
 * of the server's time in a send; this handles what our templates hold, and a test compares the two.
 */
export function compile(statement: SQL | Statement): Statement {
  if (!(statement instanceof SQL)) return statement;
  const params: unknown[] = [];
  let text = '';
  const numberOf = (placeholder: Placeholder) =>
    params.findIndex((param) => param instanceof Placeholder && param.name === placeholder.name) + 1 ||
    params.push(placeholder);
  function add(chunk: unknown): void {
    if (chunk instanceof StringChunk) text += chunk.value.length === 1 ? chunk.value[0] : chunk.value.join('');
    else if (chunk instanceof SQL) for (const inner of chunk.queryChunks) add(inner);
    else if (chunk instanceof PgTable) text += tableName(chunk);
    else if (chunk instanceof PgColumn) text += `${tableName(chunk.table)}.${quoted(chunk.name)}`;
    else if (chunk instanceof Name) text += quoted(chunk.value);
    else if (chunk instanceof Param) text += `$${params.push(chunk.value)}`;
    else if (chunk instanceof Placeholder) text += `$${numberOf(chunk)}`;
    else if (chunk === null || typeof chunk !== 'object') text += chunk === undefined ? '' : `$${params.push(chunk)}`;
    else throw new TypeError('A statement holds a list or an object. Wrap it with texts, integers or json.');
  }
  add(statement);
  return { sql: text, params };
}

/** Compiles a long statement of a hot path just once. What it returns fills in the `sql.placeholder`s. */
export function precompile<Values extends object>(statement: SQL): (values: Values) => Statement {
  const { sql, params } = compile(statement);
  return (values) => ({
    sql,
    params: params.map((param) => (param instanceof Placeholder ? values[param.name as keyof Values] : param)),
  });
}
