// A log that cannot be written neither ends the server nor keeps it from ending.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, cleanEnv } from '../support/processes.ts';
import { scratchFolder } from '../support/server.ts';

/** Its log goes to `stderr`, and has a line for each call. */
async function serverLoggingTo(stderr) {
  const args = [BIN, 'serve', '--port', '0', '--data-dir', scratchFolder(), '--log-level', 'info'];
  const child = spawn(process.execPath, args, { env: cleanEnv(), stdio: ['ignore', 'pipe', stderr] });
  onTestFinished(() => child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  const [banner] = await Promise.race([once(child.stdout, 'data'), exited]);
  expect(String(banner)).toMatch(/MCP +http/);
  const [, url] = /MCP +(http\S+)\/mcp/.exec(banner);
  async function call(times) {
    for (let n = 0; n < times; n++)
      expect(await (await fetch(`${url}/api/none`)).json()).toMatchObject({ status: 404 });
  }
  return { child, exited, call };
}

test('a server stops although the reader of its output has gone, as tee does at Ctrl-C', async () => {
  const { child, exited, call } = await serverLoggingTo('pipe');
  await call(1);
  child.stdout.destroy();
  child.stderr.destroy();
  await call(1);
  child.kill('SIGINT');
  expect(await exited).toEqual([0, null]);
});

test('a server answers while nobody reads its log, and a late reader gets every line', async () => {
  const { child, exited, call } = await serverLoggingTo('pipe');
  await call(2000);
  child.kill('SIGINT');
  const log = Buffer.concat(await child.stderr.toArray()).toString();
  expect(log.match(/"status":404/g)).toHaveLength(2000);
  expect(await exited).toEqual([0, null]);
});

test.runIf(existsSync('/dev/full'))('a server answers and stops while its log has no room', async () => {
  const { child, exited, call } = await serverLoggingTo(openSync('/dev/full', 'w'));
  await call(100);
  child.kill('SIGINT');
  expect(await exited).toEqual([0, null]);
});
