import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { withSql } from '../support/databases.ts';
import { newStorage, spawnServer } from '../support/server.ts';

test('three servers that start together on an empty database run each migration once, inside their own schema', async () => {
  const storage = await newStorage({ empty: true });
  const servers = await Promise.all([1, 2, 3].map(() => spawnServer({ storage })));
  for (const { client } of servers) expect((await client.health_check()).engine).toBe('postgres');
  await withSql(storage.databaseUrl, async (sql) => {
    expect(await sql`select * from agent_mail.migrations`).toHaveLength(
      readdirSync('drizzle').filter((name) => name.endsWith('.sql')).length,
    );
    expect([...(await sql`select distinct schemaname from pg_stat_user_tables`)]).toEqual([
      { schemaname: 'agent_mail' },
    ]);
  });
});
