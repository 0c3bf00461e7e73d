// @module-tag slow
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launch, run } from '../support/processes.ts';
import { newProject, refusal } from '../support/project.ts';
import { scratchFolder, useServer } from '../support/server.ts';
import { exportOf, linesOf } from './support.ts';

const server = useServer();
const command = (args, { url = server.url, ...options } = {}) =>
  run(args, { env: { AGENT_MAIL_URL: url }, ...options });
const failed = (code, pattern) => ({ code, stderr: expect.stringMatching(pattern) });

test('nothing is removed without a confirmation or --yes', async () => {
  const project = await newProject(server, 'Ann');
  const { id } = await project.send('Ann', 'Ann', 'hunter2');
  const redact = ['redact', String(id), '-p', project.key];
  const prune = ['prune', '--older-than', '0s', '-p', project.key];
  const remove = ['delete-project', project.key];
  for (const args of [redact, prune, remove]) {
    const result = await command(args);
    expect(result).toMatchObject(failed(1, /Nothing was changed; add --yes/));
    expect(result.stderr).not.toContain('hunter2');
  }
  expect((await command([...prune, '--dry-run'])).stdout).toMatch(/^Would delete 1 message, 0 tasks/);
  for (const age of ['90', '3m'])
    expect(await command(['prune', '--older-than', age, '--yes'])).toMatchObject(failed(1, /with its unit/));
  expect(await project.inbox('Ann')).toMatchObject([{ body_md: 'hunter2' }]);

  expect((await command([...redact, '--yes'])).code).toBe(0);
  expect(await project.inbox('Ann')).toMatchObject([{ body_md: '[redacted]' }]);
  expect((await command([...prune, '--yes'])).code).toBe(0);
  expect(await project.inbox('Ann')).toEqual([]);
  expect((await command([...remove, '--yes'])).code).toBe(0);
  await refusal(project.read_project(), 'project_not_found');
});

test('redact --task takes the id as a task, and asks first', async () => {
  const project = await newProject(server, 'Ann');
  await project.create_task({ agent_name: 'human', subject: 'hunter2', assignee: 'Ann' });
  const redact = ['redact', '--task', '1', '-p', project.key];
  expect(await command(redact)).toMatchObject(failed(1, /Nothing was changed; add --yes/));
  expect((await command([...redact, '--yes'])).stdout).toContain('Redacted task 1, and its text in 1 message.');
  expect(await project.inbox('Ann')).toMatchObject([{ subject: 'Task 1 ([redacted]) is ready for you' }]);
});

test.each(['end', 'destroy'])('an export whose answer is cut (%s) fails, and the last backup stays', async (how) => {
  const start = `${linesOf(await exportOf(server))[0]}\n`;
  const cutting = createServer((_request, response) =>
    response.writeHead(200, { 'content-type': 'application/x-ndjson' }).write(start, () => response[how]()),
  );
  await once(cutting.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => cutting.close());
  const [url, folder] = [`http://127.0.0.1:${cutting.address().port}`, scratchFolder()];
  writeFileSync(join(folder, 'backup'), 'last night');

  expect(await command(['export', '-o', 'backup'], { url, cwd: folder })).toMatchObject(failed(4, /not whole/));
  expect([readdirSync(folder), readFileSync(join(folder, 'backup'), 'utf8')]).toEqual([['backup'], 'last night']);
});

test.each(['SIGINT', 'SIGTERM'])('an export that is ended by %s leaves no file behind', async (signal) => {
  const silent = createServer();
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => silent.close());
  const [AGENT_MAIL_URL, cwd] = [`http://127.0.0.1:${silent.address().port}`, scratchFolder()];
  const exporting = launch(['export', '-o', 'backup'], { env: { AGENT_MAIL_URL }, cwd });
  await once(silent, 'request');
  expect(readdirSync(cwd)).toHaveLength(1);

  expect(await exporting.stop(signal)).toMatchObject({ signal });
  expect(readdirSync(cwd)).toEqual([]);
});

test('an export to a symlink writes the file behind it, whether or not that exists', async () => {
  const [cwd, file] = [scratchFolder(), join(scratchFolder(), 'backup')];
  symlinkSync(file, join(cwd, 'link'));
  for (let turn = 0; turn < 2; turn++) {
    expect((await command(['export', '-o', 'link'], { cwd })).code).toBe(0);
    expect([readlinkSync(join(cwd, 'link')), readFileSync(file, 'utf8')]).toEqual([
      file,
      expect.stringContaining('"end":true'),
    ]);
    writeFileSync(file, 'last night');
  }
});

test('a file of several projects is refused without the advice to delete one that is there', async () => {
  for (let n = 0; n < 2; n++) await newProject(server, 'Ann');
  const refused = await command(['import', '-'], { input: (await command(['export'])).stdout });
  expect(refused).toMatchObject(failed(1, /export it from there with --project/));
  expect(refused.stderr).not.toContain('delete');
});

test('an export whose reader has left does not exit with 0', async () => {
  const exporting = launch(['export'], { env: { AGENT_MAIL_URL: server.url } });
  exporting.child.stdout.destroy();
  expect((await exporting.exited).code).toBe(1);
});

test('import reads stdin, and names a bad line or a file that it cannot read', { tags: 'smoke' }, async () => {
  const project = await newProject(server, 'Ann');
  const { stdout } = await command(['export', '--project', project.key]);
  expect(await command(['import', '-'], { input: stdout.replace('"Ann"', '"Amy"') })).toMatchObject(
    failed(1, /Line \d/),
  );
  expect(await command(['import', scratchFolder()])).toMatchObject(failed(1, /Cannot read .*EISDIR/));
});
