// @module-tag slow
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '@agent-mail/protocol';
import { expect, test } from 'vitest';
import { run } from '../support/processes.ts';
import { refusal } from '../support/project.ts';
import { scratchFolder, useServer } from '../support/server.ts';
import { delegation, isAlive, processesIn, read, steps } from './support.ts';

const server = useServer();

function program(text) {
  const path = join(scratchFolder(), 'program');
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

test('the tools have flat schemas, forgive loose input, and say which providers are installed', {
  tags: 'smoke',
}, async () => {
  const flags = [
    '--provider',
    `codex=${program('#!/bin/sh\necho codex-cli 1.2.3')}`,
    '--provider',
    'claude=/no/claude',
  ];
  const { client, call } = await delegation(server, { flags, env: { PATH: scratchFolder() } });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).join(' ')).toBe(
    'worker_start worker_events worker_status worker_reply worker_followup worker_stop list_providers',
  );
  const hinted = (hint) => tools.filter(({ annotations }) => annotations[hint] !== false).map(({ name }) => name);
  expect(hinted('openWorldHint').join(' ')).toBe('worker_start worker_reply worker_followup');
  expect(hinted('destructiveHint').join(' ')).toBe('worker_start worker_reply worker_followup worker_stop');
  for (const property of tools.flatMap(({ inputSchema }) => Object.values(inputSchema.properties))) {
    expect(['string', 'integer', 'number']).toContain(property.type);
  }
  expect(
    await call('worker_events', { worker_id: null, after: '0', wait_sec: '0.1', wait_for_previous: true }),
  ).toMatchObject({
    events: [],
    next_cursor: 0,
    warnings: [expect.stringContaining('wait_for_previous')],
  });
  await refusal(call('worker_events', { after: 5 }), 'invalid_input');
  expect((await call('list_providers', {})).providers).toMatchObject([
    { name: 'codex', installed: true, version: '1.2.3' },
    { name: 'opencode', installed: false, problem: expect.stringContaining('npm install') },
    { name: 'claude', installed: false },
    { name: 'antigravity', installed: false },
    { name: 'scripted', installed: true, version: null },
  ]);
});

test('task text reaches the program as it is, and a long response is cut only in the result', async () => {
  const { client, start, rested, file } = await delegation(server, { flags: ['--provider', 'echo=cat'] });
  const task = `--help $(touch ${file('ran')}); \`touch ${file('ran')}\` "é 日本"\r\n${'long '.repeat(40_000)}end`;
  const { worker_id } = await start(task, { provider: 'echo' });

  const { state, truncated, artifacts } = await rested(worker_id);
  expect({ state, truncated }).toEqual({ state: 'completed', truncated: true });
  expect(read(artifacts[0].response)).toBe(read(artifacts[0].prompt));
  expect(read(artifacts[0].response).endsWith(task)).toBe(true);
  expect(existsSync(file('ran'))).toBe(false);
  const { content } = await client.callTool({ name: 'worker_status', arguments: { worker_id } });
  expect(content[0].text.length).toBeLessThan(LIMITS.toolResultSize);
});

test("the worker gets the token but not the server's secrets, and no file holds the token", async () => {
  const token = 'secret-token-of-the-runner';
  const env = { AGENT_MAIL_TOKEN: token, AGENT_MAIL_ADMIN_TOKEN: 'admin', AGENT_MAIL_DATABASE_URL: 'postgres://db' };
  const { start, rested, stateDir } = await delegation(server, { env });
  const { worker_id } = await start(`Use ${token}\n${steps(['sayEnv', Object.keys(env)])}`);

  expect((await rested(worker_id)).response).toBe('["[token]",null,null]');
  const files = readdirSync(stateDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.length).toBeGreaterThan(5);
  for (const { parentPath, name } of files) expect(read(join(parentPath, name))).not.toContain(token);
});

test('events of several workers page under one cursor with no gap and no repeat', async () => {
  const { call, start, rested } = await delegation(server);
  const task = steps(['report', { stage: 'testing' }]);
  const workers = await Promise.all([start(task), start(task)]);
  for (const { worker_id } of workers) await rested(worker_id);

  const paged = [];
  for (let page = { has_more: true, next_cursor: 0 }; page.has_more; paged.push(...page.events)) {
    page = await call('worker_events', { after: page.next_cursor, limit: 3 });
  }
  expect(paged).toEqual((await call('worker_events', {})).events);
  for (const { worker_id } of workers) {
    const own = paged.filter((event) => event.worker_id === worker_id);
    expect(own.map(({ state, text }) => state ?? text)).toEqual(['starting', 'running', 'testing', 'completed']);
  }
});

test('of two follow-ups at once one is refused, and a child left behind is ended with its turn', async () => {
  const { call, start, rested, file } = await delegation(server);
  const { worker_id } = await start(steps(['leaveChild', file('pids')]));
  expect(await rested(worker_id)).toMatchObject({ state: 'completed' });
  expect((await processesIn(file('pids'))).own.filter(isAlive)).toEqual([]);

  const followUp = () => call('worker_followup', { worker_id, message: steps(['waitFor', file('never')]) });
  const outcomes = await Promise.allSettled([followUp(), followUp()]);
  expect(outcomes.map(({ value, reason }) => value?.state ?? reason.code).sort()).toEqual(['starting', 'task_blocked']);
  expect(await call('worker_stop', { worker_id })).toMatchObject({ state: 'cancelled' });
});

test('a program that cannot start, or that says nothing in its own format, has failed', async () => {
  const flags = ['--provider', `broken=${program('#!/no/such/interpreter\n')}`, '--provider', 'codex=true'];
  const { start, rested } = await delegation(server, { flags });
  for (const [provider, cause] of [
    ['broken', 'could not be started'],
    ['codex', 'exited without finishing its turn'],
  ]) {
    const { worker_id } = await start('Work', { provider });
    expect(await rested(worker_id)).toMatchObject({ state: 'failed', error: expect.stringContaining(cause) });
  }
});

test.each([
  [[], '--allow'],
  [['--allow', '/no/such/folder'], 'is no directory'],
  [['--allow', '.', '--provider', 'mine'], 'NAME=PROGRAM'],
])('the runner does not start with the flags %j', async (flags, cause) => {
  const env = { AGENT_MAIL_URL: server.url, AGENT_MAIL_STATE_DIR: scratchFolder() };
  const { code, stdout, stderr } = await run(['runner', ...flags], { env });
  expect({ failed: code !== 0, stdout, stderr }).toEqual({
    failed: true,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});
