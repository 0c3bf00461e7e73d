import { LIMITS } from '@agent-mail/protocol';
import { expect, test } from 'vitest';
import { addTasks } from '../support/large-projects.ts';
import { refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { teamOn } from './team.ts';

const server = useServer();
const newTeam = (...tasks) => teamOn(server, ...tasks);
const idsOf = async (page) => (await page).items.map(({ id }) => id);
const fill = async (team, count, columns) =>
  addTasks(server.services.db, (await team.read_project()).id, count, columns);

test('a claim takes its own tasks first, then the lowest priority, then the oldest', async () => {
  const team = await newTeam(
    {},
    { priority: 4 },
    { priority: 0 },
    {},
    { priority: 3, assignee: 'Ann' },
    { priority: 4 },
  );
  await team.update(6, { priority: 1 });
  await refusal(team.update(6, { priority: 5 }), 'invalid_input');
  const order = [];
  for (let claim = await team.claim('Ann'); claim.task; claim = await team.claim('Ann'))
    order.push((await team.finish(claim, 'completed')).task.id);
  expect(order).toEqual([5, 3, 6, 1, 4, 2]);
});

test('a search in steps goes by priority too, and misses no older task of a later one', async () => {
  const team = await newTeam({ priority: 3 });
  await fill(team, 350, { priority: 'n % 2', paths: `array['src/' || n]` });
  await team.reserve('Bob', 'src');
  const claim = await team.claim('Ann');
  expect((await team.finish(claim, 'completed')).task.id).toBe(1);
  expect((await team.claim('Ann')).why.task_ids).toEqual([3, 5, 7, 9, 11]);
});

test('an idle worker is told of the most urgent task', async () => {
  const team = await newTeam({}, { depends_on: [1] }, { depends_on: [1], priority: 0, subject: 'urgent' });
  const claim = await team.claim('Ann');
  await team.claim('Bob');
  await team.finish(claim, 'completed');
  await team.retire_agent({ agent_name: 'Ann' });
  expect((await team.inbox('Bob', { wait_seconds: 30 })).at(-1).subject).toBe('Task 3 (urgent) is ready to claim');
});

test('a key is unique in its project, and tasks are listed by key and by thread', async () => {
  const team = await newTeam({ key: 'bd-1', thread_id: 'epic' }, { key: 'BD-1' }, { thread_id: 'epic' });
  await newTeam({ key: 'bd-1' });
  const taken = await refusal(team.create_task({ agent_name: 'lead', subject: 'x', key: 'bd-1' }), 'key_taken');
  expect(taken.facts).toEqual({ task_id: 1 });
  await refusal(team.update(3, { key: 'bd-1' }), 'key_taken');
  await team.update(1, { key: 'bd-1', priority: 1 });
  expect(await idsOf(team.list_tasks({ key: 'bd-1' }))).toEqual([1]);
  expect(await idsOf(team.list_tasks({ thread_id: 'epic' }))).toEqual([1, 3]);
});

test('tasks are found by all the words of a query, in any case and however far in', async () => {
  const team = await newTeam({ subject: 'Ändere den Login' }, { description: `${'x '.repeat(130_000)}login 100%` });
  await fill(team, 1200);
  await team.create_task({ agent_name: 'lead', subject: 'last', key: 'login-9', thread_id: 'epic' });
  const find = (query, more) => idsOf(team.list_tasks({ query, ...more }));
  expect(await find('LOGIN')).toEqual([1, 2, 1203]);
  expect(await find(' login  ändere ')).toEqual([1]);
  expect([await find('%'), await find('_'), await find("'\\")]).toEqual([[2], [], []]);
  expect(await find('login', { thread_id: 'epic' })).toEqual([1203]);
  expect(await team.list_tasks({ query: 'login', after_id: 1, limit: 1 })).toMatchObject({
    items: [{ id: 2 }],
    has_more: true,
  });
  await refusal(find('a b c d e f g h i'), 'too_large');
});

test.each([
  ['ΟΔΟΣ', 'οδος'],
  ['οδος', 'ΟΔΟΣ'],
  ['ΟΔΟΣΤΡΩΜΑ', 'ΟΔΟΣ'],
  ['İstanbul', 'istanbul'],
])('the subject %s is found by %s', async (subject, query) => {
  const team = await newTeam({ subject }, {});
  expect((await team.list_tasks({ query })).items).toMatchObject([{ subject }]);
});

test('every way in which a claim ends is an attempt, and reopening erases none', async () => {
  const team = await newTeam({ paths: ['src'], max_attempts: 9 });
  const endings = {
    given_back: (claim) => team.finish(claim, 'pending', { result: 'Half' }),
    lease_expired: () => team.passTime(901),
    revoked: ({ granted }) =>
      team.force_release_file_reservation({ agent_name: 'lead', file_reservation_id: granted[0].id }),
    taken_back: () => team.update(1, { status: 'pending' }),
    cancelled: () => team.update(1, { status: 'cancelled' }),
    failed: (claim) => team.finish(claim, 'failed', { error: 'Broke', evidence: { tests: 3 } }),
    completed: (claim) => team.finish(claim, 'completed', { result: 'Done' }),
    retired: () => team.retire_agent({ agent_name: 'Ann' }),
  };
  for (const end of Object.values(endings)) {
    await end(await team.claim('Ann'));
    await team.update(1, { status: 'pending' });
  }
  await team.claim('Bob');
  const attempts = await team.attempts(1);
  expect(attempts.map(({ outcome }) => outcome)).toEqual([...Object.keys(endings), null]);
  expect([attempts[0], ...attempts.slice(5)]).toMatchObject([
    { number: 1, agent_name: 'Ann', result: 'Half' },
    { error: 'Broke', evidence: { tests: 3 }, result: null, reopened: { by: 'lead' } },
    { result: 'Done' },
    { result: null },
    { number: 9, agent_name: 'Bob', ended_ts: null },
  ]);
  expect(attempts.slice(0, -1).every(({ started_ts, ended_ts }) => started_ts < ended_ts)).toBe(true);
});

test('attempts that do not fit in one answer are read by number', async () => {
  const team = await newTeam({});
  const text = 'x'.repeat(LIMITS.bodyBytes);
  for (let round = 0; round < 10; round++)
    await team.finish(await team.claim('Ann'), 'pending', { result: text, error: text });
  const numbers = async (attempt) =>
    (await team.read_task({ task_id: 1, attempt })).attempts.map(({ number }) => number);
  expect([await numbers(), await numbers(2)]).toEqual([
    [3, 4, 5, 6, 7, 8, 9, 10],
    [1, 2],
  ]);
  expect(await numbers(2 ** 40)).toEqual(await numbers());
});

test('reopening tells the creator and whoever built on the task, and its note comes with the next claim', async () => {
  const team = await newTeam({}, { depends_on: [1] });
  await team.finish(await team.claim('Ann'), 'completed');
  await team.claim('Bob');
  await team.update(1, { agent_name: 'human', status: 'pending', note: 'Wrong schema' });
  const latest = async (name) =>
    (await team.inbox(name)).find(({ subject }) => subject === 'Task 1 (work) was reopened').body_md;
  expect(await latest('lead')).toContain('> Wrong schema');
  expect(await latest('Bob')).toMatch(/> Wrong schema\n\nYour task 2 built on it/);
  expect((await team.claim('Ann')).task.note).toBe('Wrong schema');
  expect((await team.attempts(1))[0].reopened).toMatchObject({ by: 'human', note: 'Wrong schema' });
});

test("a reopening with no note is not given the note of someone else's", async () => {
  const team = await teamOn(server, {});
  await team.finish(await team.claim('Ann'), 'completed');
  await team.update(1, { status: 'pending', note: 'Redo it' });
  await team.update(1, { status: 'cancelled' });
  await team.update(1, { status: 'pending', agent_name: 'Bob' });
  expect(await team.attempts(1)).toMatchObject([{ reopened: { by: 'Bob', note: null } }]);
});

test('an edit of a claimed task mails its owner what changed', async () => {
  const team = await newTeam({});
  await team.claim('Ann');
  await team.update(1, { description: 'Use tabs', subject: 'work', note: 'Style' });
  await team.update(1, { description: 'Use tabs' });
  await team.update(1, { agent_name: 'Ann', priority: 0 });
  expect(await team.inbox('Ann')).toMatchObject([
    { importance: 'high', body_md: 'lead changed description of task 1. Call read_task before you go on.\n\n> Style' },
  ]);
});

test('a note that has nobody to go to is not dropped in silence', async () => {
  const team = await teamOn(server, {});
  const edit = async (subject) =>
    (await team.update_task({ agent_name: 'lead', task_id: 1, subject, note: 'Why' })).warnings;
  expect(await edit('first')).toEqual([expect.stringContaining('The note reached nobody')]);
  await team.claim('Ann');
  expect(await edit('second')).toEqual([]);
});

test('a conditional update is refused after any change, but not after a renewal', async () => {
  const team = await newTeam({});
  const claim = await team.claim('Ann');
  await team.passTime(200);
  await team.claim('Ann', { lease_seconds: 1000 });
  const if_updated_ts = claim.task.updated_ts;
  const edits = await Promise.allSettled(['a', 'b', 'c'].map((subject) => team.update(1, { subject, if_updated_ts })));
  expect(edits.map(({ reason }) => reason?.code).sort()).toEqual(['task_changed', 'task_changed', undefined]);

  const seen = await team.task(1);
  await team.finish(claim, 'completed', { result: 'Came in meanwhile' });
  await refusal(team.update(1, { status: 'pending', if_updated_ts: seen.updated_ts }), 'task_changed');
  expect((await team.task(1)).result).toBe('Came in meanwhile');
});

test('a pending task can be completed as done elsewhere, and a claimed or cancelled one cannot', async () => {
  const team = await newTeam({}, { depends_on: [1] }, {});
  expect(await team.update(1, { status: 'completed', note: 'Closed upstream' })).toMatchObject({
    status: 'completed',
    owner: null,
  });
  expect(await team.attempts(1)).toMatchObject([{ agent_name: 'lead', outcome: 'done_elsewhere', started_ts: null }]);
  expect((await team.claim('Ann')).dependencies).toMatchObject([{ id: 1, result: 'Closed upstream' }]);
  await refusal(team.update(2, { status: 'completed' }), 'claim_conflict');
  await team.update(3, { status: 'cancelled' });
  await refusal(team.update(3, { status: 'completed' }), 'already_finished');
});

test('a pending task says what it waits for, wherever it is shown', async () => {
  const team = await newTeam(
    { paths: ['src'] },
    {},
    { paths: ['src/a.ts', 'free'] },
    { paths: ['lib'], assignee: 'Bob' },
  );
  await team.claim('Ann');
  await team.reserve('Bob', 'lib');
  const { task } = await team.create_task({ agent_name: 'lead', subject: 'last', depends_on: [1, 2] });
  const waits = [
    undefined,
    undefined,
    { code: 'files', paths: ['src/a.ts'], agents: ['Ann'], detail: '"src/a.ts", held by Ann' },
    { code: 'assignee', agents: ['Bob'], detail: 'its assignee, Bob' },
    { code: 'dependencies', task_ids: [1, 2], detail: 'task 1 (in_progress), 2 (pending)' },
  ];
  expect((await team.list_tasks()).items.map(({ waits_for }) => waits_for)).toEqual(waits);
  expect([(await team.task(3)).waits_for, (await team.update(4, { priority: 0 })).waits_for, task.waits_for]).toEqual(
    waits.slice(2),
  );
});

test('a task of a retired assignee is under attention until it is reassigned', async () => {
  const team = await newTeam({ assignee: 'Bob' });
  await team.retire_agent({ agent_name: 'Bob' });
  expect(await team.attention()).toMatchObject([{ kind: 'task_unclaimable', agent_name: 'Bob', task_id: 1 }]);
  await team.update(1, { assignee: null });
  expect(await team.attention()).toEqual([]);
});

test("an agent's record names the task that it holds", async () => {
  const team = await newTeam({});
  const claim = await team.claim('Ann');
  const held = async () => (await team.list_agents()).items.map(({ task_id }) => task_id);
  expect(await held()).toEqual([null, 1, null]);
  await team.finish(claim, 'completed');
  expect(await held()).toEqual([null, null, null]);
});

test('hundreds of dependents follow a task before any call sees them, and are announced once', async () => {
  const team = await newTeam({});
  await fill(team, 450, { ready: 'false', depends_on: `'{1}'` });
  const readyCount = async () => (await team.list_tasks({ ready: true, after_id: 1, limit: 500 })).items.length;
  await team.finish(await team.claim('Ann'), 'completed');
  expect(await readyCount()).toBe(450);
  expect(await team.events({ types: ['task.ready'] })).toHaveLength(451);
  await team.update(1, { status: 'pending' });
  await refusal(team.claim('Bob', { task_id: 451 }), 'task_blocked');
  expect(await readyCount()).toBe(0);
});
