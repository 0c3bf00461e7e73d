// @module-tag slow
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { newTeam } from './repository.ts';

const server = useServer();

const bead = (id, more, ...blockers) => ({
  id,
  title: `Do ${id}`,
  status: 'open',
  dependencies: blockers.map((depends_on_id) => ({ issue_id: id, depends_on_id, type: 'blocks' })),
  ...more,
});
const jsonl = (beads) => beads.map((one) => `${JSON.stringify(one)}\n`).join('');
const tasksOf = async (project) => (await project.list_tasks({})).items;
const IMPORT = ['tasks', 'import', 'issues.jsonl'];

/** The server, with `before` run ahead of each request. If that gives a problem, the problem is the answer. */
async function through(before) {
  const proxy = createServer(async (request, response) => {
    const { method, url } = request;
    const body = method === 'GET' ? undefined : await buffer(request);
    const problem = await before(`${method} ${url}`);
    const headers = { 'content-type': 'application/json' };
    const answer = problem ? Response.json(problem, problem) : await fetch(server.url + url, { method, body, headers });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(await answer.text());
  });
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void proxy.close());
  return { env: { AGENT_MAIL_URL: `http://127.0.0.1:${proxy.address().port}` } };
}

test('a dry run shows what an import then makes, and a second import makes nothing', { tags: 'smoke' }, async () => {
  const { repository, project } = await newTeam(server);
  const inEpic = { dependencies: [{ depends_on_id: 'shop', type: 'parent-child' }] };
  repository.write(
    'issues.jsonl',
    jsonl([
      bead('shop.2', { priority: 0, assignee: 'ann' }, 'shop.1', 'gone'),
      bead('shop.1', inEpic),
      bead('shop', { issue_type: 'epic' }),
      bead('old', { status: 'closed' }),
    ]),
  );
  expect(await repository.run([...IMPORT, '--dry-run'])).toMatchObject({
    code: 0,
    stdout: `LINE  KEY     PRI  THREAD  AGENT  AFTER   SUBJECT
2     shop.1  2    shop                   Do shop.1
1     shop.2  0            Ann    shop.1  Do shop.2

Would make 2 tasks.
Skipped 1, an epic, which is the thread of its children: shop
Skipped 1, closed: old
This was a dry run, and nothing was changed.
`,
    stderr: expect.stringContaining('Line 1: "gone" is neither in the file nor a task here'),
  });
  expect(await tasksOf(project)).toEqual([]);

  expect(await repository.json(IMPORT)).toMatchObject({ dry_run: false, created: [{ id: 1 }, { id: 2, line: 1 }] });
  expect(await repository.ok(IMPORT)).toMatch(/^Made 0 tasks.\nLeft alone 2 tasks from before: 2, 1\n/);
  expect(await tasksOf(project)).toMatchObject([
    { key: 'shop.1', thread_id: 'shop', creator: 'human', ready: true },
    { key: 'shop.2', priority: 0, assignee: 'Ann', depends_on: [1] },
  ]);
});

test('importing again completes what was closed, but no task that is claimed, even a moment before', async () => {
  const { repository, project } = await newTeam(server);
  const ids = ['claimed', 'raced', 'free'];
  repository.write('issues.jsonl', jsonl(ids.map((id) => bead(id))));
  await repository.ok(IMPORT);
  const { task: claimed } = await project.claim_task({ agent_name: 'Ann', task_id: 1 });

  repository.write(
    'issues.jsonl',
    jsonl([...ids.map((id) => bead(id, { status: 'closed' })), bead('new', {}, 'free')]),
  );
  const racing = await through(async (request) => {
    if (/^PATCH .*\/2$/.test(request)) await project.claim_task({ agent_name: 'Bob', task_id: 2 });
  });
  expect(await repository.json(IMPORT, racing)).toMatchObject({
    created: [{ key: 'new' }],
    completed: [{ key: 'free' }],
    existing: [{ key: 'claimed' }, { key: 'raced' }],
    warnings: [expect.stringContaining('task 1 is in_progress'), expect.stringContaining('task 2 was not completed')],
  });
  expect(await tasksOf(project)).toMatchObject([
    { status: 'in_progress', updated_ts: claimed.updated_ts },
    { status: 'in_progress', owner: 'Bob' },
    { status: 'completed', result: 'It is closed in the file that was imported.' },
    { ready: true },
  ]);
});

test('importing again completes no task that was sent back or reopened, although the file has it as closed', async () => {
  const { repository, project } = await newTeam(server);
  const ids = ['sent-back', 'reopened', 'given-back'];
  repository.write('issues.jsonl', jsonl(ids.map((id) => bead(id))));
  await repository.ok(IMPORT);
  await project.update_task({ agent_name: 'Bob', task_id: 1, reviewer: 'Bob' });
  for (const [index, status] of ['completed', 'completed', 'pending'].entries()) {
    const { task, claim_token } = await project.claim_task({ agent_name: 'Ann', task_id: index + 1 });
    await project.finish_task({ task_id: task.id, claim_token, status });
  }
  await project.review_task({ agent_name: 'Bob', task_id: 1, verdict: 'send_back', note: 'Add a test' });
  await project.update_task({ agent_name: 'Bob', task_id: 2, status: 'pending' });

  repository.write('issues.jsonl', jsonl(ids.map((id) => bead(id, { status: 'closed' }))));
  expect(await repository.json(IMPORT)).toMatchObject({
    completed: [{ key: 'given-back' }],
    warnings: [2, 1].map((id) => expect.stringContaining(`task ${id} was sent back or reopened`)),
  });
  expect((await tasksOf(project)).map(({ status }) => status)).toEqual(['pending', 'pending', 'completed']);
});

const chainOf = (length, bytes) =>
  jsonl(Array.from({ length }, (_, n) => bead(`bd-${n}`, { description: 'x'.repeat(bytes) }, `bd-${n + 1}`)));

test('1,000 tasks take one call', async () => {
  const { repository, project } = await newTeam(server);
  repository.write('issues.jsonl', chainOf(1000, 1900));
  const writes = [];
  await repository.ok(IMPORT, await through((request) => void (request.startsWith('GET') || writes.push(request))));
  expect(writes).toEqual([expect.stringMatching(/tasks\/batch$/)]);
  expect((await project.project_status({})).task_counts.pending).toBe(1000);
});

test.each([
  ['tasks', 1001, 0, 1000],
  ['text', 12, 200_000, 10],
])(
  'more %s than a call takes go in several, and a run that is cut off is finished by the next',
  async (_what, count, bytes, first) => {
    const { repository, project } = await newTeam(server);
    repository.write('issues.jsonl', chainOf(count, bytes));
    let calls = 0;
    const failing = await through(
      (request) => request.endsWith('/batch') && ++calls > 1 && { status: 403, code: 'forbidden', detail: 'Revoked.' },
    );
    expect(await repository.run(IMPORT, failing)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`Revoked. The import stopped with ${first} made and 0 completed; run it again`),
    });
    expect((await repository.json(IMPORT)).created).toHaveLength(count - first);
    expect((await project.read_task({ task_id: count })).task).toMatchObject({ key: 'bd-0', depends_on: [count - 1] });
  },
);

test('a plan is the same from any folder or worktree and in any encoding, and another of its name is not', async () => {
  const { repository, project } = await newTeam(server);
  const plan = '# Café\n\n- [ ] Task 1: Brew ☕\n- [ ] Task 2: Serve (depends on Task 1)\n';
  const worktree = repository.addWorktree();
  repository.write('specs/a/tasks.md', plan);
  repository.write('specs/a/tasks.md', Buffer.from(`\uFEFF${plan.replaceAll('\n', '\r\n')}`, 'utf16le'), {
    under: worktree,
  });
  repository.write('specs/b/tasks.md', `\uFEFF${plan}`);

  expect(await repository.ok(['tasks', 'import', 'specs/a/tasks.md'])).toContain(
    'Made 2 tasks in thread specs/a/tasks.',
  );
  const results = await Promise.all([
    repository.json(['tasks', 'import', 'a/tasks.md'], { cwd: `${worktree}/specs` }),
    repository.json(['tasks', 'import', '-', '--thread', 'specs/a/tasks'], { input: plan }),
    repository.json(['tasks', 'import', 'specs/b/tasks.md']),
  ]);
  expect(results.map(({ created, existing }) => [created.length, existing.length])).toEqual([
    [0, 2],
    [0, 2],
    [2, 0],
  ]);
  expect((await tasksOf(project)).map(({ depends_on }) => depends_on)).toEqual([[], [1], [], [3]]);
});

test('a file that cannot be read names its line or its cause, and changes nothing', async () => {
  const { repository, project } = await newTeam(server);
  const good = jsonl([bead('a')]);
  const files = [
    ['cut.jsonl', `${good}{"id":"b","ti`, 'cut.jsonl, line 2: this is not one whole JSON object'],
    ['latin.md', Buffer.from('- [ ] Tea\n- [ ] Café\n', 'latin1'), 'latin.md is not UTF-8 text at line 2'],
    ['zeros.jsonl', `${good}\0\0\0`, 'zeros.jsonl, line 2: this has NUL bytes'],
    ['empty.md', '\n', 'empty.md: it is empty'],
    ['huge.md', '- [ ] x\n'.repeat(600_000), 'huge.md: it is larger than 4 MiB'],
    ['missing.md', undefined, 'missing.md: there is no such file'],
    ['.git', undefined, '.git: it is a folder'],
  ];
  for (const [name, text, cause] of files) {
    if (text) repository.write(name, text);
    const result = await repository.run(['tasks', 'import', name]);
    expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(cause) });
  }
  expect(await tasksOf(project)).toEqual([]);
});

test("each entry's paths are read from the caller's folder", async () => {
  const { repository, project } = await newTeam(server);
  repository.write('web/a.ts');
  const tasks = [{ subject: 'x', paths: ['a.ts'] }, { subject: 'y' }];
  await repository.ok(['call', 'create_tasks', JSON.stringify({ tasks })], { cwd: repository.path('web') });
  expect(await tasksOf(project)).toMatchObject([{ paths: ['web/a.ts'] }, { paths: [] }]);
});
