import { expect, test } from 'vitest';
import { refusal, waitersReach } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { teamOn } from './team.ts';

const server = useServer();

const newTeam = (...tasks) => teamOn(server, ...tasks);

test('a claim takes assigned tasks first, then the oldest of its role or of none whose paths are free', async () => {
  const team = await newTeam(
    { role: 'tester' },
    { assignee: 'Bob' },
    { paths: ['src'] },
    { role: 'Coder' },
    {},
    { assignee: 'ann' },
  );
  await team.register_agent({ name: 'Ann', role: 'coder' });
  await team.reserve('Bob', 'src/a.ts', { exclusive: false });
  const order = [];
  for (let claim = await team.claim('Ann'); claim.task; claim = await team.claim('Ann')) {
    order.push((await team.finish(claim, 'completed')).task.id);
  }
  expect(order).toEqual([6, 4, 5]);
});

test('an agent that holds a task gets it again, and whois gives back its token', async () => {
  const team = await newTeam({ paths: ['src'] }, {});
  const first = await team.claim('Ann');
  for (const task_id of [undefined, 1]) {
    const again = await team.claim('Ann', { task_id });
    expect(again).toMatchObject({
      resumed: true,
      claim_token: first.claim_token,
      task: { id: 1, attempt: 1 },
      granted: [{ task_id: 1 }],
    });
  }
  expect(await team.whois({ agent_name: 'Ann' })).toMatchObject({
    tasks: [{ claim_token: first.claim_token }],
    reservations: [{ task_id: 1 }],
  });
  expect(JSON.stringify([await team.list_tasks(), await team.task(1), await team.events()])).not.toContain(
    first.claim_token,
  );
});

test('a named task is refused with the reason', async () => {
  const team = await newTeam({}, { depends_on: [1] }, { assignee: 'Bob' }, { paths: ['src'] }, {});
  await team.claim('Bob', { task_id: 1 });
  await team.reserve('Bob', 'src/a.ts');
  await team.update(5, { status: 'cancelled' });
  const codes = [
    'claim_conflict',
    'task_blocked',
    'claim_conflict',
    'reservation_conflict',
    'already_finished',
    'task_not_found',
  ];
  for (const [n, code] of codes.entries()) await refusal(team.claim('Ann', { task_id: n + 1 }), code);
  await refusal(team.claim('Ann', { task_id: 2 ** 40 }), 'task_not_found');
});

test('a wait for a named task ends when a dependency, even a distant one, can no longer be met', async () => {
  const team = await newTeam({}, { depends_on: [1] }, { depends_on: [2] });
  const waiting = refusal(team.claim('Ann', { task_id: 3, wait_seconds: 50 }), 'task_blocked');
  await waitersReach(server, 1);
  await team.finish(await team.claim('Bob'), 'failed');
  await waitersReach(server, 0);
  expect((await waiting).message).toContain('Task 1 is failed');
});

test('a waiting claim is granted when its paths come free', async () => {
  const team = await newTeam({ paths: ['src'] });
  await team.reserve('Bob', 'src');
  const waiting = team.claim('Ann', { wait_seconds: 50 });
  await waitersReach(server, 1);
  await team.release_file_reservations({ agent_name: 'Bob', commit: 'abc' });
  await waitersReach(server, 0);
  expect(await waiting).toMatchObject({ task: { id: 1 }, handovers: [{ commit: 'abc' }] });
});

test('unknown and circular dependencies are refused', async () => {
  const team = await newTeam({}, { depends_on: [1] }, { depends_on: [2] });
  await refusal(team.create_task({ agent_name: 'lead', subject: 'x', depends_on: [1, 4] }), 'task_not_found');
  for (const id of [1, 3]) await refusal(team.update(1, { depends_on: [id] }), 'invalid_input');
  expect((await team.list_tasks({ ready: true })).items).toMatchObject([{ id: 1, depends_on: [] }]);
  expect((await team.list_tasks({ ready: false })).items).toHaveLength(2);
});

test("renew and release leave a task's files alone, and revoking one requeues the task", async () => {
  const team = await newTeam({ paths: ['a.ts', 'b.ts'] });
  const claim = await team.claim('Ann');
  expect(claim.granted.map(({ expires_ts }) => expires_ts)).toEqual(Array(2).fill(claim.task.lease_expires_ts));
  expect((await team.renew_file_reservations({ agent_name: 'Ann' })).renewed).toBe(0);
  expect((await team.release_file_reservations({ agent_name: 'Ann' })).released).toBe(0);

  await team.force_release_file_reservation({ agent_name: 'Bob', file_reservation_id: claim.granted[0].id });
  expect(await team.held()).toEqual([]);
  expect(await team.task(1)).toMatchObject({ status: 'pending', ready: true, owner: null });
  await refusal(team.finish(claim, 'completed'), 'lease_expired');
  for (const name of ['Ann', 'lead']) expect(await team.subjects(name)).toEqual(['Task 1 (work) is pending again']);
});

test('any activity renews the lease and its files, and one that has run out never revives', async () => {
  const team = await newTeam({ paths: ['src'], assignee: 'Ann' });
  const claim = await team.claim('Ann', { lease_seconds: 100 });
  for (const act of [
    () => team.send('Ann', 'Bob', 'hi'),
    () => team.list_agents({}, { actor: 'Ann' }),
    () => team.register_agent({ name: 'Ann' }),
  ]) {
    await team.passTime(60);
    await act();
  }
  await team.passTime(60);
  expect(await team.held()).toEqual(['src']);

  await team.passTime(40);
  await team.report_status({ agent_name: 'Ann' });
  expect(await team.task(1)).toMatchObject({ status: 'pending', assignee: null, lease_expires_ts: null });
  expect(await team.held()).toEqual([]);
  await refusal(team.finish(claim, 'completed'), 'lease_expired');
  expect((await team.claim('Ann')).claim_token).not.toBe(claim.claim_token);
  await refusal(team.finish(claim, 'completed'), 'lease_expired');
  await refusal(team.finish({ ...claim, claim_token: 'made-up' }, 'completed'), 'claim_conflict');
});

test('a pinned task keeps its assignee, and fails after max_attempts until it is reopened', async () => {
  const team = await newTeam({ assignee: 'Ann', pinned: true, max_attempts: 2 });
  for (const status of ['pending', 'failed']) {
    await team.claim('Ann');
    await team.passTime(900);
    expect(await team.task(1)).toMatchObject({ status, assignee: 'Ann' });
  }
  expect(await team.subjects('lead')).toEqual(['Task 1 (work) is pending again', 'Task 1 (work) has failed']);
  expect(await team.update(1, { status: 'pending' })).toMatchObject({
    ready: true,
    attempt: 0,
    error: null,
    assignee: 'Ann',
  });
  expect((await team.project_status()).attention).toEqual([]);
});

test('finishing is written once, frees the files, and tells the creator and the next assignee', async () => {
  const team = await newTeam({ paths: ['src'] }, { depends_on: [1], assignee: 'Bob' });
  const claim = await team.claim('Ann');
  const first = await team.finish(claim, 'completed', { result: 'ok', evidence: { a: 1, b: ['\0'] } });
  expect(first.task.evidence).toEqual({ a: 1, b: ['\uFFFD'] });
  expect(await team.finish(claim, 'completed', { result: 'ok', evidence: { b: ['\0'], a: 1 } })).toEqual(first);
  await refusal(team.finish(claim, 'failed'), 'already_finished');
  expect(await team.held()).toEqual([]);
  expect([await team.subjects('lead'), await team.subjects('Bob')]).toEqual([
    ['Task 1 (work) completed'],
    ['Task 2 (work) is ready for you'],
  ]);

  await team.update(1, { status: 'pending' });
  expect((await team.task(2)).ready).toBe(false);
});

test('cancelling a running task frees its files and tells its owner', async () => {
  const team = await newTeam({ paths: ['src'] }, {});
  const claim = await team.claim('Ann');
  await refusal(team.update(1, { paths: ['lib'] }), 'claim_conflict');
  expect(await team.update(1, { subject: 'renamed', paths: ['./src'] })).toMatchObject({
    subject: 'renamed',
    status: 'in_progress',
  });
  await team.update(1, { status: 'cancelled' });
  // The sweeper may also have told Ann of task 2 by now.
  const aboutFirst = (await team.subjects('Ann')).filter((subject) => subject.startsWith('Task 1'));
  expect([await team.held(), aboutFirst]).toEqual([
    [],
    ['Task 1 (renamed) was changed', 'Task 1 (renamed) is cancelled'],
  ]);
  await refusal(team.finish(claim, 'completed'), 'already_finished');

  await team.finish(await team.claim('Ann'), 'completed');
  await refusal(team.update(2, { status: 'cancelled' }), 'already_finished');
});

test('a task can be handed to another agent, running or not, and unassigned', async () => {
  const team = await newTeam({ assignee: 'Ann', pinned: true });
  await team.claim('Ann');
  expect(await team.update(1, { status: 'pending', assignee: 'Bob' })).toMatchObject({
    assignee: 'Bob',
    owner: null,
    ready: true,
  });
  expect(await team.subjects('Bob')).toEqual(['Task 1 (work) is ready for you']);
  await team.update(1, { assignee: 'Ann' });
  expect((await team.subjects('Ann')).at(-1)).toBe('Task 1 (work) is ready for you');
  expect((await team.update(1, { assignee: null })).assignee).toBeNull();
});

test('retiring requeues a running task, and tells the creator of those that stay assigned', async () => {
  const team = await newTeam({ assignee: 'Ann' }, { assignee: 'Ann' });
  await team.claim('Ann');
  await team.retire_agent({ agent_name: 'Ann' });
  expect((await team.list_tasks({ status: 'pending' })).items.map(({ assignee }) => assignee)).toEqual([null, 'Ann']);
  expect(await team.subjects('lead')).toEqual([
    'Task 1 (work) is pending again',
    'Ann has retired with tasks assigned to it',
  ]);
});

test('the mail about a retired assignee lists twenty of its tasks, and counts the rest', async () => {
  const team = await newTeam();
  await team.create_tasks({ agent_name: 'lead', tasks: Array(25).fill({ subject: 'work', assignee: 'Ann' }) });
  await team.retire_agent({ agent_name: 'Ann' });
  const [mail] = (await team.fetch_inbox({ agent_name: 'lead' })).items;
  expect(mail.body_md).toContain('19, 20 and 5 more is still assigned to Ann. Reassign');
});

test('a list shortens long texts and says so, and read_task gives them whole', async () => {
  const description = '😀'.repeat(1000);
  const team = await newTeam({ description }, {});
  await team.finish(await team.claim('Ann'), 'completed', { evidence: { description } });
  const [long, short] = (await team.list_tasks()).items;
  expect(long).toMatchObject({ truncated: true, description: `${'😀'.repeat(149)}…`, evidence: null });
  expect(short).toEqual(await team.task(2));
  expect(await team.task(1)).toMatchObject({ description, evidence: { description } });
});

test("a claim's dependencies are whole until they fill 4 MiB", { tags: 'slow' }, async () => {
  const large = Array(17).fill({ description: 'x'.repeat(250_000) });
  const team = await newTeam(...large, { depends_on: large.map((_, n) => n + 1), ready_when: 'finished' });
  for (const n of large.keys()) await team.update(n + 1, { status: 'cancelled' });
  const { dependencies } = await team.claim('Ann');
  expect(dependencies.map(({ description }) => description.length)).toEqual([...Array(16).fill(250_000), 300]);
  expect(dependencies[16].truncated).toBe(true);
});
