import { sql } from 'drizzle-orm';
import { PgDialect } from 'drizzle-orm/pg-core';
import { expect, test } from 'vitest';
import { agents } from '../agents/tables.ts';
import { compile, precompile } from './compile.ts';
import { andIf, assign, given, integers, texts } from './sql.ts';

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

test('a precompiled statement numbers each placeholder once, and is filled in anew each time', () => {
  const fill = precompile(sql`select ${given('a', 'int')}, ${'fixed'}, ${given('b', 'text')}, ${given('a', 'int')}`);
  const text = 'select $1::int, $2, $3::text, $1::int';
  expect(fill({ a: 1, b: 'x' })).toEqual({ sql: text, params: [1, 'fixed', 'x'] });
  expect(fill({ a: 2, b: 'y' })).toEqual({ sql: text, params: [2, 'fixed', 'y'] });
});
