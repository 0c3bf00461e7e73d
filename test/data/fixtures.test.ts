import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { sql } from 'drizzle-orm';
import { describe, expect, test } from 'vitest';
import { openDatabase } from '../../apps/server/src/db/open.ts';
import { sweep } from '../../apps/server/src/oversight/sweeper.ts';
import { writeExport } from '../../apps/server/src/upkeep/backup/export.ts';
import { importExport } from '../../apps/server/src/upkeep/backup/import.ts';
import { AWKWARD_TEXT } from '../fixtures/story.js';
import { withSql } from '../support/databases.ts';
import { inProject } from '../support/project.ts';
import { newStorage, startServer } from '../support/server.ts';
import { recordsOf, rowsIn, tablesHolding } from './support.ts';

const releases = readdirSync('test/fixtures').filter((name) => /^\d+\.\d+\.\d+/.test(name));
const { signal } = new AbortController();

async function loadDump({ databaseUrl, dataDir }, dump) {
  const script = `drop schema agent_mail cascade; ${dump}`;
  if (databaseUrl) return withSql(databaseUrl, (sql) => sql.unsafe(script));
  const pg = await PGlite.create(`file://${dataDir}/pgdata`);
  await pg.exec(script).finally(() => pg.close());
}

async function importFile(storage, path) {
  const db = await openDatabase(storage, console);
  await importExport(db, () => createReadStream(path), signal).finally(() => db.engine.close());
}

test('each release has its fixtures', () => expect(releases).toEqual(expect.arrayContaining(['0.1.0', '0.2.0'])));

describe.each(releases)('the data of release %s', (release) => {
  const exportPath = `test/fixtures/${release}/export.jsonl`;
  const original = readFileSync(exportPath, 'utf8');

  /** Rows are compared before a server starts, since it would at once announce what has expired over the years. */
  async function expectWhole(storage, fill) {
    const db = await openDatabase(storage, console);
    let text = '';
    try {
      await fill?.(db);
      await writeExport(db, undefined, async (page) => (text += page), signal);
    } finally {
      await db.engine.close();
    }
    const tables = new Set(recordsOf(original).flatMap(({ table }) => table ?? []));
    for (const table of tables) expect(rowsIn(text, table), table).toMatchObject(rowsIn(original, table));

    const server = await startServer({ storage });
    const project = inProject(server, '/srv/shop-clone');
    expect((await project.search_messages({ query: 'session.ts to:Dee' })).items).toMatchObject([{ id: 1 }]);
    const [{ subject }] = rowsIn(original, 'messages');
    const bySubject = await project.search_messages({ query: `subject:"${subject.replaceAll('"', ' ')}" to:Dee` });
    expect(bySubject.items).toMatchObject([{ id: 1 }]);
    expect(await project.read_message({ message_id: 1 })).toMatchObject({
      body_md: AWKWARD_TEXT,
      receipts: [{ agent_name: 'Bob', ack_ts: expect.any(String) }, { read_ts: null }, { delivered_ts: null }],
    });
    for (const { id, owner, evidence, status } of rowsIn(original, 'tasks').filter(
      ({ project_id }) => project_id === 1,
    )) {
      const { task, attempts } = await project.read_task({ task_id: id });
      const claimed = rowsIn(original, 'events').find(
        ({ type, data }) => type === 'task.claimed' && data.task_id === id,
      );
      expect(task).toMatchObject({ key: null, priority: 2, reviewer: null, evidence });
      expect(attempts).toMatchObject([{ number: 1, agent_name: owner, evidence }]);
      expect(Date.parse(attempts[0].started_ts)).toBe(Date.parse(claimed.ts));
      if (status === 'completed') expect(attempts[0].outcome).toBe('completed');
    }
    expect((await project.send('Ann', 'Bob', 'Still here')).id).toBeGreaterThan(rowsIn(original, 'messages').at(-1).id);
    return server;
  }

  test('opens whole from its export', async () => {
    await expectWhole(await newStorage(), (db) => importExport(db, () => createReadStream(exportPath), signal));
  });

  test.each([
    ['export', (storage) => importFile(storage, exportPath)],
    ['SQL dump', (storage) => loadDump(storage, readFileSync(`test/fixtures/${release}/dump.sql`, 'utf8'))],
  ])('keeps its notify request, from its %s', { tags: 'slow' }, async (_from, load) => {
    const storage = await newStorage();
    await load(storage);
    const server = await startServer({ storage, timings: { sweepMs: 3_600_000 } });
    const project = inProject(server, '/srv/shop');
    // Back to the day on which it was stored.
    await project.passTime(Math.round((Date.parse(rowsIn(original, 'events').at(-1).ts) - Date.now()) / 1000));
    // The upgrade, which has only just been, made it due.
    await server.services.db.query(sql`update agent_mail.interests set due_ts = now()`);
    await sweep(server.services);
    expect((await project.list_waits()).waits).toContainEqual(
      expect.objectContaining({ agent_name: 'Bob', on: ['Ann'], paths: ['src/a'], notify: true }),
    );
    await project.release_file_reservations({ agent_name: 'Ann' });
    expect((await project.inbox('Bob')).map(({ subject }) => subject)).toContain('Files have come free: src/a');
  });

  test('opens whole from its SQL dump', { tags: 'slow' }, async () => {
    const storage = await newStorage();
    await loadDump(storage, readFileSync(`test/fixtures/${release}/dump.sql`, 'utf8'));
    const server = await expectWhole(storage);
    expect((await server.client.list_tokens()).items).toMatchObject([{ scope: 'read', project_key: '/srv/shop' }]);
  });
});

describe('the data of the first release, which kept no attempts', () => {
  const dump = readFileSync('test/fixtures/0.1.0/dump.sql', 'utf8');

  test('keeps its results through a reopening, and its order of claims', async () => {
    const storage = await newStorage();
    // More tasks, as that release stored them: 4 was given back with a result, and 6 is assigned.
    const more = `
      insert into agent_mail.tasks (project_id, id, subject, description, status, ready, creator, assignee, pinned,
        depends_on, ready_when, paths, attempt, max_attempts, result, created_ts, updated_ts)
      select 1, n, 'More', '', 'pending', true, 'Ann', case n when 6 then 'Ann' end, false, '{}', 'completed', '{}',
        (n = 4)::int, 3, case n when 4 then 'Half done' end, now(), now() from unnest('{5,3,6,4}'::int[]) n;
      insert into agent_mail.claims (project_id, task_id, token, agent_name, outcome) values (1, 4, 'old', 'Cy', 'digest');`;
    await loadDump(storage, dump + more);
    const project = inProject(await startServer({ storage }), '/srv/shop');
    await project.update_task({ agent_name: 'Ann', task_id: 2, status: 'cancelled' });
    await project.update_task({ agent_name: 'Ann', task_id: 1, status: 'pending' });
    const order = [];
    for (let round = 0; round < 5; round++) {
      const { task, claim_token } = await project.claim_task({ agent_name: 'Ann' });
      await project.finish_task({ task_id: task.id, claim_token, status: 'completed', result: 'New' });
      order.push(task.id);
    }
    expect(order).toEqual([6, 1, 3, 4, 5]);
    const attemptsOf = async (task_id) => (await project.read_task({ task_id })).attempts;
    expect(await attemptsOf(1)).toMatchObject([{ evidence: { a: { text: AWKWARD_TEXT } } }, { result: 'New' }]);
    expect(await attemptsOf(4)).toMatchObject([
      { agent_name: 'Cy', outcome: 'given_back', result: 'Half done' },
      { number: 2 },
    ]);
  });

  test('gets an attempt for each claim in its events, and its report counts them', async () => {
    const storage = await newStorage();
    // A further task, as that release stored it.
    const history = [
      ['claimed', 'Bob', {}],
      ['requeued', 'Bob', { cause: 'lease_expired' }],
      ['claimed', 'Cy', {}],
      ['finished', 'Cy', { status: 'failed' }],
      ['requeued', 'Cy', { cause: 'reopened' }],
      ['claimed', 'Bob', {}],
      ['requeued', 'Bob', { cause: 'reopened' }],
      ['claimed', 'Ann', {}],
      ['finished', 'Ann', { status: 'completed' }],
    ].map(
      ([type, name, data]) => `
        with log as (update agent_mail.project_logs set cursor = cursor + 1 where project_id = 1 returning cursor)
        insert into agent_mail.events (project_id, cursor, type, agent_name, ts, data)
        select 1, cursor, 'task.${type}', '${name}', clock_timestamp(), '${JSON.stringify({ task_id: 3, ...data })}' from log;`,
    );
    const task = `
      insert into agent_mail.tasks (project_id, id, subject, description, status, ready, creator, owner, pinned,
        depends_on, ready_when, paths, attempt, max_attempts, result, created_ts, updated_ts, thread_id)
      values (1, 3, 'Hard', '', 'completed', false, 'Ann', 'Ann', false, '{}', 'completed', '{}', 1, 3, 'At last', now(), now(), 'hard');`;
    await loadDump(storage, dump + task + history.join(''));
    const project = inProject(await startServer({ storage }), '/srv/shop');
    const { tasks, decisions } = await project.read_report({ thread_id: 'hard' });
    expect(tasks[0].attempts.map(({ agent_name, outcome, result }) => [agent_name, outcome, result])).toEqual([
      ['Bob', 'lease_expired', null],
      ['Cy', 'failed', null],
      ['Bob', 'taken_back', null],
      ['Ann', 'completed', 'At last'],
    ]);
    expect(decisions).toMatchObject(Array(2).fill({ kind: 'reopened', by: null }));
  });
});

// The first release stored no `quoted_texts`. In this fixture of it, each kind of mail that quotes an agent has a secret.
test.each([
  ['export', (storage, folder) => importFile(storage, `${folder}/export.jsonl`)],
  ['SQL dump', (storage, folder) => loadDump(storage, readFileSync(`${folder}/dump.sql`, 'utf8'))],
])('mail from a format 1 %s is redacted together with the texts that it quotes', async (_from, load) => {
  const storage = await newStorage();
  await load(storage, 'test/fixtures/format-1-quotes');
  const server = await startServer({ storage });
  const project = inProject(server, '/srv/shop');
  const sources = { reason: 'agents', error: 'progress', result: 'tasks', note: 'reservations', answer: 'deliveries' };
  for (const [name, table] of Object.entries(sources)) {
    const secret = `secret-${name}`;
    expect(await tablesHolding(server, secret)).toContain(table);
    const [newest] = (await project.search_messages({ query: secret })).items;
    await project.redact_message({ message_id: newest.id });
    expect(await tablesHolding(server, secret), secret).toEqual([]);
  }
  expect(await tablesHolding(server, 'harmless')).toEqual(['progress']);
});
