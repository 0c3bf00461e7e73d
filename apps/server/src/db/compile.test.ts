import { sql } from 'drizzle-orm';
import { PgDialect } from 'drizzle-orm/pg-core';
import { expect, test } from 'vitest';
import { agents } from '../agents/tables.ts';
import { compile } from './compile.ts';
import { andIf, assign, integers, texts } from './sql.ts';

test("a statement compiles as drizzle would, with callers' text only ever in the parameters", () => {
  const hostile = "'; drop table agents; -- $1";
  const statement = sql`
    update ${agents} set ${assign(agents, { reason: hostile })}
    where ${sql.join([sql.identifier('name'), sql.raw('role'), agents.stage], sql` || `)} = any(${texts([hostile])})
      ${andIf(true, sql`id = any(${integers([1, 2])})`)} ${andIf(undefined, sql`never`)} and ${[0, null, false, hostile].reduce((all, value) => sql`${all} || ${value}`, sql.empty())}`;
  const { sql: text, params } = new PgDialect().sqlToQuery(statement);
  expect(compile(statement)).toEqual({ sql: text, params });
  expect(text).not.toContain('drop table');
});

test('a bare list or object is refused', () => {
  for (const value of [[1], {}]) expect(() => compile(sql`${value}`)).toThrow(/Wrap it/);
});
