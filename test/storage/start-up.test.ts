// @module-tag slow
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort } from '../support/postgres-cluster.ts';
import { launchServer } from '../support/processes.ts';
import { newStorage, scratchFolder, useServer } from '../support/server.ts';
import { refusedStart } from './start-up.ts';

const server = useServer();

test('serve prints where everything is, takes its settings from the environment, and ignores DATABASE_URL', {
  tags: 'smoke',
}, async () => {
  const { dataDir } = await newStorage({ on: 'embedded' });
  const env = {
    AGENT_MAIL_DATA_DIR: dataDir,
    AGENT_MAIL_DATABASE_URL: '',
    AGENT_MAIL_LOG_LEVEL: 'warn',
    DATABASE_URL: `postgres://127.0.0.1:${await freePort()}/other`,
  };
  const { url, stop } = await launchServer([], { env });
  const { stdout, stderr } = await stop();
  for (const line of [
    `Inbox  ${url}/\n`,
    `Data   ${dataDir} (embedded)`,
    `claude mcp add --transport http agent-mail "${url}/mcp?results=brief"`,
  ]) {
    expect(stdout).toContain(line);
  }
  expect(stderr).toBe('');
});

test('a taken port is refused before any file is made', async () => {
  const folder = join(scratchFolder(), 'data');
  await refusedStart(['--data-dir', folder, '--port', new URL(server.url).port], /already in use.*--port/);
  expect(existsSync(folder)).toBe(false);
});

test('an unreachable database is refused without showing its password', async () => {
  const stderr = await refusedStart(
    ['--database-url', `postgres://me:hunter2@127.0.0.1:${await freePort()}/db`],
    /Cannot connect.*ECONNREFUSED/,
  );
  expect(stderr).not.toContain('hunter2');
  await refusedStart(['--database-url', 'mysql://127.0.0.1/db'], /URL is unusable/);
});

test('a data folder that cannot be used is refused', async () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, 'mine');
  await refusedStart(['--data-dir', file], /Cannot use the data folder.*--data-dir/);
});

test.each([
  [['--port', 'eighty'], /--port.*whole number/],
  [['--stale-seconds', '0'], /--stale-seconds.*whole number/],
  [['--database-url', 'postgres://127.0.0.1:1/db'], /two different databases/],
])('the settings %j are refused by name', (flags, line) =>
  refusedStart(['--data-dir', scratchFolder(), ...flags], line),
);
