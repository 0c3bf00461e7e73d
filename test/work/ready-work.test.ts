import { expect, test } from 'vitest';
import { sweep } from '../../apps/server/src/oversight/sweeper.ts';
import { inProject, newProject, waitersReach } from '../support/project.ts';
import { engine, startServer, useServer } from '../support/server.ts';

/** The tests sweep for themselves, so that they can also tell when no mail is sent. */
const NO_SWEEPER = { timings: { sweepMs: 3_600_000 } };
const server = useServer(NO_SWEEPER);
const ANSWER_SECONDS = 31;

function asTeam(project, ...servers) {
  let after = 0;
  return {
    ...project,
    add: (details) => project.create_task({ agent_name: 'lead', subject: 'work', ...details }),
    /** Adds as many tasks as one round of offers looks at. */
    addRound: (paths) =>
      project.create_tasks({ agent_name: 'lead', tasks: Array(100).fill({ subject: 'work', paths }) }),
    update: (task_id, changes) => project.update_task({ agent_name: 'lead', task_id, ...changes }),
    claim: (agent_name, more) => project.claim_task({ agent_name, ...more }),
    finish: ({ task, claim_token }, status = 'completed') =>
      project.finish_task({ task_id: task.id, claim_token, status }),
    /** Sweeps, and gives the mail about ready work since the last time, as "Ann 1". */
    async told(seconds) {
      if (seconds) await project.passTime(seconds);
      await Promise.all(servers.map(({ services }) => sweep(services)));
      const { items } = await project.search_messages({ query: '"ready to claim"' });
      const fresh = items.filter(({ id }) => id > after).reverse();
      after = fresh.at(-1)?.id ?? after;
      return fresh.map(({ to, subject }) => `${to} ${/\d+/.exec(subject)}`);
    },
  };
}

/** Each of the workers has asked for work, and the first is the liveliest. Eve never asks by herself. */
async function newTeam(workers = [], on = server) {
  const team = asTeam(await newProject(on, 'lead', 'Eve', ...workers.toReversed()), on, on);
  for (const name of workers) await team.claim(name);
  return team;
}

test('one worker is told at a time, the liveliest first, and each once', async () => {
  const team = await newTeam(['Ann', 'Bob', 'Cy']);
  await team.passTime(3600);
  await team.report_status({ agent_name: 'Cy' });
  await team.add();
  expect(await team.told()).toEqual(['Cy 1']);
  expect(await team.told(10)).toEqual([]);
  expect(await team.told(ANSWER_SECONDS)).toEqual(['Ann 1']);
  expect(await team.told(ANSWER_SECONDS)).toEqual(['Bob 1']);
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
  expect(await team.told(3600)).toEqual([]);
  await team.add();
  expect(await team.told()).toEqual(['Cy 2']);
});

test('nobody else is told of a task that has been claimed', async () => {
  const team = await newTeam(['Ann', 'Bob']);
  await team.add();
  expect(await team.told()).toEqual(['Ann 1']);
  await team.claim('Ann');
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test.each([
  ['its dependency completes', { depends_on: [1] }, (team, claim) => team.finish(claim), 2],
  ['it is given back', { assignee: 'lead' }, (team, claim) => team.finish(claim, 'pending'), 1],
  ['its lease is lost', { assignee: 'lead' }, (team) => team.passTime(901), 1],
  ['it is unassigned', { assignee: 'lead' }, (team) => team.update(2, { assignee: null }), 2],
  ['its role is cleared', { role: 'tester' }, (team) => team.update(2, { role: null }), 2],
  ['the task with its files ends', { paths: ['src/a.ts'] }, (team, claim) => team.finish(claim), 2],
  ['its assignee retires', { assignee: 'lead' }, (team) => team.retire_agent({ agent_name: 'Eve' }), 1],
  ['it is taken back', { assignee: 'lead' }, (team) => team.update(1, { status: 'pending' }), 1],
  [
    'its file is revoked',
    { assignee: 'lead' },
    (team, { granted }) =>
      team.force_release_file_reservation({ agent_name: 'lead', file_reservation_id: granted[0].id }),
    1,
  ],
  ['its dependency is dropped', { depends_on: [1] }, (team) => team.update(2, { depends_on: [] }), 2],
  [
    'the dependency that may fail is cancelled',
    { depends_on: [1], ready_when: 'finished' },
    (team) => team.update(1, { status: 'cancelled' }),
    2,
  ],
  ['its paths change to free ones', { paths: ['docs'] }, (team) => team.update(2, { paths: ['lib'] }), 2],
  ['its files are released', { paths: ['docs'] }, (team) => team.release_file_reservations({ agent_name: 'lead' }), 2],
  ['the hold on its files expires', { paths: ['docs'] }, (team) => team.passTime(61), 2],
])('a worker is told of a task when %s', async (_when, second, act, id) => {
  const team = await newTeam(['Bob']);
  await team.reserve('lead', 'docs/a.md', { ttl_seconds: 60 });
  await team.add({ paths: ['src'] });
  const claim = await team.claim('Eve', { task_id: 1 });
  await team.add(second);
  expect(await team.told()).toEqual([]);
  await act(team, claim);
  expect(await team.told()).toEqual([`Bob ${id}`]);
});

test.each([
  [
    'has another role',
    (team) => team.register_agent({ name: 'Ann', role: 'tester' }),
    (team) => team.register_agent({ name: 'Ann', role: 'CODER' }),
  ],
  ['is retired', (team) => team.retire_agent({ agent_name: 'Ann' }), (team) => team.register_agent({ name: 'Ann' })],
  [
    'waits for a person',
    (team) => team.report_status({ agent_name: 'Ann', state: 'hil', reason: 'May I?' }),
    (team, { question_id }) => team.answer_question({ sender_name: 'human', question_id, answer: 'Yes' }),
  ],
  [
    'is blocked',
    (team) => team.report_status({ agent_name: 'Ann', state: 'blocked', reason: 'No key' }),
    (team) => team.report_status({ agent_name: 'Ann', state: 'idle' }),
  ],
  ['holds a task', (team) => team.claim('Ann'), (team, claim) => team.finish(claim)],
])('a worker that %s is told only once that has changed', async (_what, begin, end) => {
  const team = await newTeam(['Ann']);
  await team.register_agent({ name: 'Ann', role: 'coder' });
  await team.add({ assignee: 'Ann' });
  const begun = await begin(team);
  await team.add({ role: 'coder' });
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
  await end(team, begun);
  expect(await team.told(ANSWER_SECONDS)).toEqual(['Ann 2']);
});

test('a worker is not told of the task that it gave back', async () => {
  const team = await newTeam(['Ann']);
  await team.add();
  await team.finish(await team.claim('Ann'), 'pending');
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test('a task whose files one worker holds is offered to that worker alone', async () => {
  const team = await newTeam(['Ann', 'Bob']);
  await team.reserve('Bob', 'src/a.ts');
  await team.add({ paths: ['src'] });
  expect(await team.told()).toEqual(['Bob 1']);
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test('a worker that found the files of a task held is told when the last of them comes free', async () => {
  const team = await newTeam();
  await team.add({ paths: ['src'] });
  await team.told();
  await team.reserve('lead', ['src/a.ts', 'src/b.ts']);
  await team.claim('Eve');
  await team.release_file_reservations({ agent_name: 'lead', paths: ['src/a.ts'] });
  expect(await team.told()).toEqual([]);
  await team.release_file_reservations({ agent_name: 'lead' });
  expect(await team.told()).toEqual(['Eve 1']);
});

test('a busy worker that holds the files of a task is told of it once it is idle', async () => {
  const team = await newTeam(['Ann', 'Bob']);
  await team.reserve('Bob', 'src/a.ts');
  await team.add();
  const claim = await team.claim('Bob');
  await team.add({ paths: ['src'] });
  expect(await team.told()).toEqual([]);
  await team.finish(claim);
  expect(await team.told(ANSWER_SECONDS)).toEqual(['Bob 2']);
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test.each([
  ['are released', (team) => team.release_file_reservations({ agent_name: 'lead' })],
  ['are changed', (team) => team.update(1, { paths: ['lib'] })],
])('an assignee that found the files of its task held is told when they %s', async (_how, free) => {
  const team = await newTeam(['Ann', 'Bob']);
  await team.reserve('lead', 'src/a.ts');
  await team.add({ assignee: 'Bob', paths: ['src'] });
  expect((await team.claim('Bob')).why.code).toBe('files_held');
  expect(await team.told()).toEqual([]);
  await free(team);
  expect(await team.told()).toEqual(['Bob 1']);
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test('a worker that found files held in a nested project is told when they come free', async () => {
  const inner = inProject(server, '/srv/outer/lib');
  await inner.register_agent({ name: 'Ann' });
  const team = asTeam(inProject(server, '/srv/outer'), server);
  for (const name of ['lead', 'Bob']) await team.register_agent({ name });
  await team.claim('Bob');
  await inner.reserve('Ann', 'a.ts');
  await team.add({ paths: ['lib'] });
  // The sweeper sees only the task's own project.
  expect(await team.told()).toEqual(['Bob 1']);
  expect((await team.claim('Bob')).why).toMatchObject({ code: 'files_held', holders: ['Ann'] });
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
  await inner.release_file_reservations({ agent_name: 'Ann' });
  expect(await team.told()).toEqual(['Bob 1']);
});

test('a worker that claimed its task by id is told of the next one when it has finished', async () => {
  const team = await newTeam(['Ann']);
  await Promise.all([team.add(), team.add()]);
  expect(await team.told()).toEqual(['Ann 1']);
  await team.finish(await team.claim('Ann', { task_id: 1 }));
  expect(await team.told(ANSWER_SECONDS)).toEqual(['Ann 2']);
});

test('a worker whose session has ended is passed over, and one that has completed comes last', async () => {
  const team = await newTeam(['Ann', 'Bob', 'Cy']);
  await team.end_session({ agent_name: 'Ann' });
  await team.report_status({ agent_name: 'Bob', state: 'completed' });
  await team.add();
  expect(await team.told()).toEqual(['Cy 1']);
  expect(await team.told(ANSWER_SECONDS)).toEqual(['Bob 1']);
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test('a worker gets no mail between two waits, unless the second never comes', async () => {
  const team = await newTeam();
  await team.claim('Eve', { wait_seconds: 1 });
  // Holds the gap open, however slow the machine is.
  await team.passTime(-600);
  await team.add();
  expect(await team.told()).toEqual([]);
  expect(await team.told(603)).toEqual(['Eve 1']);
  expect((await team.claim('Eve')).task.id).toBe(1);
});

test('a task that a waiting call takes is mailed to nobody', async () => {
  const team = await newTeam(['Ann', 'Bob']);
  const waiting = team.claim('Bob', { wait_seconds: 20 });
  await waitersReach(server, 1);
  await team.add();
  expect(await team.told()).toEqual([]);
  expect((await waiting).task.id).toBe(1);
});

test('a worker whose wait was cut off gets mail again', async () => {
  const team = await newTeam(['Bob']);
  const leaving = new AbortController();
  const waiting = team.claim_task({ agent_name: 'Bob', wait_seconds: 50 }, { signal: leaving.signal });
  await waitersReach(server, 1);
  leaving.abort();
  await expect(waiting).rejects.toThrow();
  await waitersReach(server, 0);
  await team.add();
  expect(await team.told()).toEqual(['Bob 1']);
});

test('a burst of tasks gives each worker one mail, also the one whose task lies past the first round', async () => {
  const team = await newTeam(['Ann', 'Bob', 'Cy']);
  for (const name of ['Ann', 'Bob']) await team.register_agent({ name, role: 'coder' });
  await Promise.all(Array.from({ length: 120 }, () => team.add({ role: 'coder' })));
  await team.add();
  expect([...(await team.told()), ...(await team.told())]).toEqual(['Bob 1', 'Ann 2', 'Cy 121']);
  for (let turn = 0; turn < 3; turn++) expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test('a release that frees more tasks than one round takes gives a worker one mail', async () => {
  const team = await newTeam(['Ann']);
  await team.file_reservation_paths({ agent_name: 'Eve', paths: ['a.ts'] });
  await team.addRound(['a.ts']);
  await team.add({ paths: ['a.ts'] });
  expect(await team.told()).toEqual([]);
  await team.release_file_reservations({ agent_name: 'Eve' });
  expect([await team.told(), await team.told(ANSWER_SECONDS)]).toEqual([['Ann 1'], []]);
});

test('a round of tasks that two idle workers keep from each other hides no later task', async () => {
  const team = await newTeam(['Ann', 'Bob']);
  const claims = [];
  for (const agent_name of ['Ann', 'Bob']) {
    await team.file_reservation_paths({ agent_name, paths: [agent_name] });
    await team.add();
    claims.push(await team.claim(agent_name));
  }
  await team.addRound(['Ann', 'Bob']);
  expect(await team.told()).toEqual([]);
  for (const claim of claims) await team.finish(claim);
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
  await team.add();
  expect(await team.told()).toEqual([expect.stringMatching(/^(Ann|Bob) 103$/)]);
});

test('tasks that come while a worker has time to answer give it one more mail in all', async () => {
  const team = await newTeam(['Ann']);
  const told = [];
  for (const seconds of [0, 0, 0, 0]) {
    await team.add();
    told.push(...(await team.told(seconds)));
  }
  for (let turn = 0; turn < 3; turn++) told.push(...(await team.told(ANSWER_SECONDS)));
  expect(told).toEqual(['Ann 1', 'Ann 2']);
});

test('after a restart the next worker is told, and the first not again', { tags: 'slow' }, async () => {
  const first = await startServer(NO_SWEEPER);
  const before = await newTeam(['Ann', 'Bob'], first);
  await before.add();
  expect(await before.told()).toEqual(['Ann 1']);
  await first.stop();
  const again = { ...NO_SWEEPER, storage: first.storage };
  const servers = [await startServer(again), ...(engine === 'postgres' ? [await startServer(again)] : [])];
  const team = asTeam(inProject(servers[0], before.key), ...servers);
  expect(await team.told(ANSWER_SECONDS)).toEqual(['Ann 1', 'Bob 1']);
  expect(await team.told(ANSWER_SECONDS)).toEqual([]);
});

test('a claim that finds no task says why', async () => {
  const team = await newTeam();
  const why = async () => (await team.claim('Eve')).why;
  expect(await why()).toEqual({ code: 'no_tasks', detail: expect.stringContaining('you will get mail') });
  await team.add({ role: 'tester' });
  expect(await why()).toMatchObject({ code: 'for_others', task_ids: [1] });
  const first = await team.claim('lead', { task_id: 1 });
  expect(first).not.toHaveProperty('why');
  expect(await why()).toMatchObject({ code: 'in_progress', task_ids: [1] });
  await team.add({ depends_on: [1], paths: ['src'] });
  expect(await why()).toMatchObject({ code: 'dependencies', task_ids: [1] });
  await team.finish(first, 'failed');
  expect((await why()).detail).toMatch(/1 \(failed\).*reopen/);
  await team.update(2, { depends_on: [] });
  await team.reserve('lead', 'src/a.ts');
  expect(await why()).toEqual({
    code: 'files_held',
    task_ids: [2],
    holders: ['lead'],
    detail: expect.stringContaining('Task 2 needs "src", held by lead'),
  });
  await team.finish(await team.claim('lead'));
  expect(await why()).toMatchObject({ code: 'all_done', task_ids: [1] });
  await team.update(1, { status: 'cancelled' });
  expect(await why()).toEqual({ code: 'all_done', detail: expect.stringContaining('All tasks are done') });
});

test('the reason lists five tasks at most', async () => {
  const team = await newTeam();
  await team.reserve('lead', 'src');
  for (let count = 0; count < 7; count++) await team.add({ paths: ['src'] });
  expect((await team.claim('Eve')).why.task_ids).toEqual([1, 2, 3, 4, 5]);
});
