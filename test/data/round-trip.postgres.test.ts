import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LEFT_OUT, PARTS } from '../../apps/server/src/upkeep/backup/contents.ts';
import { run } from '../support/processes.ts';
import { inProject } from '../support/project.ts';
import { newStorage, scratchFolder, startServer } from '../support/server.ts';
import { contentOf, query, rowsIn, storyProject, tableNames } from './support.ts';

test('an export from the embedded engine, imported into Postgres and exported again, has the same content', async () => {
  const [from, to] = await Promise.all([startServer({ storage: await newStorage({ on: 'embedded' }) }), startServer()]);
  const [project] = [await storyProject(from), await storyProject(from)];
  const on = (server, ...args) => run(args, { env: { AGENT_MAIL_URL: server.url } });
  const file = join(scratchFolder(), 'backup.jsonl');

  expect(await on(from, 'export', '--output', file)).toMatchObject({ code: 0, stdout: '' });
  expect(await on(to, 'import', file)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Imported 2 projects/),
  });
  const [first, again] = [readFileSync(file, 'utf8'), await on(to, 'export')];
  expect(again.code).toBe(0);
  expect(contentOf(again.stdout)).toEqual(contentOf(first));
  for (const { name } of PARTS) expect(rowsIn(first, name), `The story must fill ${name}`).not.toEqual([]);

  // The same export of both would hide what an export loses, so the tables are compared as well.
  const stored = async (server, name) =>
    (await query(server, `select * from agent_mail.${name}`)).map((row) => JSON.stringify(row)).sort();
  for (const { name } of PARTS) expect(await stored(to, name), name).toEqual(await stored(from, name));

  // Work goes on where it stopped: a claim holds, and ids and cursors follow on.
  const next = async (moved) => [
    (await moved.finish_task({ task_id: 2, claim_token: project.claim_token, status: 'completed' })).task.status,
    (await moved.send('Ann', 'Bob', 'Moved')).id,
    (await moved.register_agent({ name: 'Eve' })).id,
    (await moved.reserve('Eve', 'new')).granted[0].id,
    (await moved.project_status()).cursor,
  ];
  expect(await next(inProject(to, `${project.key}-clone`))).toEqual(await next(project));
  expect((await to.client.ensure_project({ human_key: 'third' })).id).toBe(3);
});

test('every table is exported, or left out on purpose', async () => {
  const accountedFor = [...PARTS.map(({ name }) => name), ...Object.keys(LEFT_OUT)];
  expect((await tableNames(await startServer())).sort()).toEqual(accountedFor.sort());
});
