// A one-statement send has no transaction around it to choose its isolation level and its plan.
import { expect, test } from 'vitest';
import { withSql } from '../support/databases.ts';
import { newProject } from '../support/project.ts';
import { newStorage, startServer } from '../support/server.ts';

test('a send that waits for the lock succeeds, whatever isolation level the database has by default', async () => {
  const storage = await newStorage();
  await withSql(storage.databaseUrl, async (direct) => {
    const name = new URL(storage.databaseUrl).pathname.slice(1);
    await direct`alter database ${direct(name)} set default_transaction_isolation = 'repeatable read'`;
  });
  const project = await newProject(await startServer({ storage }), 'Ann', 'Bob');
  await project.send('Ann', 'Bob', 'first');

  const { sending } = await withSql(storage.databaseUrl, (direct) =>
    direct.begin(async (holder) => {
      await holder`update agent_mail.project_logs set clock = clock`;
      const sending = project.send('Ann', 'Bob', 'behind the lock');
      await expect
        .poll(() => holder`select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`)
        .toHaveLength(1);
      return { sending };
    }),
  );
  expect(await sending).toMatchObject({ subject: 'behind the lock' });
});

test('among thousands of agents, Postgres soon stops planning each send anew', async () => {
  const server = await startServer();
  const project = await newProject(server, 'Ann', 'Bob');
  await withSql(server.storage.databaseUrl, async (direct) => {
    await direct`
      insert into agent_mail.agents (project_id, name, name_key, inception_ts, last_active_ts, state_ts)
      select project_id, n, n, now(), now(), now() from agent_mail.project_logs, generate_series(1, 20000) n`;
    await direct`analyze`;
  });
  for (let n = 0; n < 100; n++) await project.send('Ann', 'Bob', 'hello');

  const wholePool = await Promise.all(Array.from({ length: 10 }, () => server.services.db.engine.connect('brisk')));
  const planned = `select custom_plans from pg_prepared_statements where statement ~ '^\\s*with head as \\(\\s*update'`;
  const counts = await Promise.all(
    wholePool.map((connection) => connection.run([{ sql: planned, params: [] }]).finally(connection.release)),
  );
  const TRIES_BEFORE_A_KEPT_PLAN = 5;
  expect(Math.max(...counts.flat(2).map(({ custom_plans }) => custom_plans))).toBe(TRIES_BEFORE_A_KEPT_PLAN);
});
