import { LIMITS } from '@agent-mail/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { connectMcp } from '../support/mcp.ts';
import { newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

async function newTeam() {
  const team = await newProject(server, 'lead', 'Ann', 'Bob');
  return {
    ...team,
    create: (tasks) => team.create_tasks({ agent_name: 'lead', tasks }),
    tasks: async () => (await team.list_tasks({})).items,
  };
}

const keyed = (key, ...depends_on_keys) => ({ key, subject: `Do ${key}`, depends_on_keys });
const many = (length, make) => Array.from({ length }, (_, n) => make(n));

test('an entry makes the task that create_task would', async () => {
  const [one, other] = await Promise.all([newTeam(), newTeam()]);
  const details = { key: 'k', subject: 'Fix', description: 'It', priority: 0, assignee: 'ann', reviewer: 'human' };
  const entry = { ...details, pinned: true, paths: ['./src//a.ts', 'src/a.ts'], thread_id: 't', max_attempts: 1 };
  await one.create([entry, { subject: 'Plain' }]);
  for (const task of [entry, { subject: 'Plain' }]) await other.create_task({ agent_name: 'lead', ...task });
  const timeless = async (team) =>
    (await team.tasks()).map(({ created_ts: _made, updated_ts: _changed, ...task }) => task);
  expect(await timeless(one)).toEqual(await timeless(other));
  expect(await one.tasks()).toMatchObject([{ assignee: 'Ann', paths: ['src/a.ts'] }, { key: null }]);
});

test('keys name later entries and older tasks, and a repeat adds only what is new', async () => {
  const team = await newTeam();
  await team.create([keyed('old')]);
  const entries = [
    { ...keyed('b', 'a', 'old', 'a'), depends_on: [1] },
    keyed('a'),
    { ...keyed('old'), subject: 'Other' },
  ];
  expect((await team.create(entries)).tasks).toEqual([
    { id: 2, key: 'b', created: true },
    { id: 3, key: 'a', created: true },
    { id: 1, key: 'old', created: false },
  ]);
  const before = await team.tasks();
  expect(before).toMatchObject([
    { subject: 'Do old', ready: true },
    { depends_on: [1, 3], ready: false },
    { ready: true },
  ]);

  // Nothing about an entry whose key exists is looked up, so a repeat cannot fail on it.
  const again = await team.create([
    ...entries.slice(0, 2),
    { ...keyed('old', 'gone'), assignee: 'Nobody' },
    keyed('c', 'b'),
  ]);
  expect(again.tasks.map(({ created }) => created)).toEqual([false, false, false, true]);
  expect(await team.tasks()).toMatchObject([...before, { id: 4, depends_on: [2] }]);
});

test('calls that race make each key once', async () => {
  const team = await newTeam();
  const answers = await Promise.all(many(4, (n) => team.create([keyed(`own-${n}`, 'shared'), keyed('shared')])));
  expect(answers.filter(({ tasks }) => tasks[1].created)).toHaveLength(1);
  expect(await team.tasks()).toHaveLength(5);
});

const elevenWith = (more) => many(11, () => ({ subject: 'x', ...more }));

test.each([
  ['a cycle', [keyed('a', 'b'), keyed('b', 'c'), keyed('c', 'b')], 'invalid_input', '"b" -> "c" -> "b"'],
  ['a task that waits for itself', [keyed('a', 'a')], 'invalid_input', '"a" -> "a"'],
  ['an unknown key', [keyed('a', 'typo')], 'task_not_found', '"typo", first named by tasks[1] ("a")'],
  ['the id of a new task', [{ subject: 'x', depends_on: [1] }], 'task_not_found', 'no task 1'],
  ['a key that is given twice', [keyed('good')], 'invalid_input', 'tasks[1] ("good") has the key of tasks[0]'],
  ['an unknown assignee', [{ ...keyed('a'), assignee: 'Anne' }], 'agent_not_found', 'tasks[1] ("a"): Agent not found'],
  ['a bad path', [{ subject: 'x', paths: ['../up'] }], 'path_outside_project', 'tasks[1]: '],
  [
    'a misspelt field',
    [{ subject: 'x', after: ['a'] }],
    'invalid_input',
    '"after" in tasks[1]; the fields are: subject',
  ],
  ['an entry that is null', [null], 'invalid_input', 'tasks[1] must be a JSON object'],
  ['too many tasks', many(1000, () => ({ subject: 'x' })), 'too_large', 'more than 1000 entries'],
  ['too many dependencies', elevenWith({ depends_on: many(1000, () => 'x') }), 'too_large', '11000 dependencies'],
  ['too many paths', elevenWith({ paths: many(1000, () => 'a') }), 'too_large', '11000 paths'],
  ['too many braces', elevenWith({ paths: many(100, (n) => `${n}/{a,b,c,d,e}{f,g}`) }), 'too_large', 'each brace'],
])('a call with %s is refused by name, and makes nothing', async (_what, entries, code, words) => {
  const team = await newTeam();
  const { message } = await refusal(team.create([keyed('good'), ...entries]), code);
  expect(message).toContain(words);
  expect([await team.tasks(), await team.events({ types: ['task.*'] })]).toEqual([[], []]);
});

test('an assignee gets one mail for many tasks, whether they are ready at once or later', async () => {
  const team = await newTeam();
  await team.create([
    keyed('first'),
    ...many(20, (n) => ({ ...keyed(`now-${n}`), assignee: 'Ann' })),
    ...many(20, (n) => ({ ...keyed(`later-${n}`, 'first'), assignee: 'Bob' })),
  ]);
  const one = [{ subject: '20 tasks are ready for you' }];
  expect([await team.inbox('Ann'), await team.inbox('Bob')]).toMatchObject([one, []]);
  await team.update_task({ agent_name: 'lead', task_id: 1, status: 'completed' });
  expect(await team.inbox('Bob')).toMatchObject(one);
});

test('a worker that waits is given a new task', async () => {
  const team = await newTeam();
  await team.claim_task({ agent_name: 'Ann' });
  const claim = team.claim_task({ agent_name: 'Ann', wait_seconds: 50 });
  await team.create([keyed('b', 'a'), keyed('a')]);
  expect((await claim).task.key).toBe('a');
});

test('over MCP, sloppy entries are forgiven, and the ids of 1,000 tasks fit whatever their keys', async () => {
  const team = await newTeam();
  const mcp = await connectMcp(server.url, 'http-2026');
  onTestFinished(mcp.close);
  const call = async (tasks) => {
    const given = { project_key: team.key, agent_name: 'lead', tasks };
    return (await mcp.client.callTool({ name: 'create_tasks', arguments: given })).structuredContent;
  };
  const sloppy = [
    { key: 7, subject: 'x', priority: '1', role: '' },
    { subject: 'y', depends_on_keys: '7', paths: null },
  ];
  expect((await call(JSON.stringify(sloppy))).tasks).toMatchObject([{ key: '7' }, { key: null }]);
  expect(await team.tasks()).toMatchObject([{ priority: 1, role: null }, { depends_on: [1] }]);

  const result = await call(many(1000, (n) => keyed(`${n}`.padEnd(200, 'k'))));
  expect(result).toMatchObject({ task_ids: many(1000, (n) => n + 3), existing_task_ids: [] });
  expect(JSON.stringify(result).length).toBeLessThan(LIMITS.briefResultBytes);
});
