import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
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
  expect(await command(['prune', '--older-than', '90', '--yes'])).toMatchObject(failed(1, /with its unit/));
  expect(await project.inbox('Ann')).toMatchObject([{ body_md: 'hunter2' }]);

  expect((await command([...redact, '--yes'])).code).toBe(0);
  expect(await project.inbox('Ann')).toMatchObject([{ body_md: '[redacted]' }]);
  expect((await command([...prune, '--yes'])).code).toBe(0);
  expect(await project.inbox('Ann')).toEqual([]);
  expect((await command([...remove, '--yes'])).code).toBe(0);
  await refusal(project.read_project(), 'project_not_found');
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

test('an export whose reader has left does not exit with 0', async () => {
  const exporting = launch(['export'], { env: { AGENT_MAIL_URL: server.url } });
  exporting.child.stdout.destroy();
  expect((await exporting.exited).code).toBe(1);
});

test('import reads stdin, and names a bad line or a file that it cannot read', async () => {
  const project = await newProject(server, 'Ann');
  const { stdout } = await command(['export', '--project', project.key]);
  expect(await command(['import', '-'], { input: stdout.replace('"Ann"', '"Amy"') })).toMatchObject(
    failed(1, /Line \d/),
  );
  expect(await command(['import', scratchFolder()])).toMatchObject(failed(1, /Cannot read .*EISDIR/));
});
