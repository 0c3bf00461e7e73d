// @module-tag slow
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { childrenOf, delegation, isAlive, processesIn, read, steps } from '../runner/support.ts';
import { git } from '../support/git.ts';
import { BIN } from '../support/processes.ts';
import { refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

test('a supervisor delegates, replies early, follows up, and finds the work uncommitted in a worktree', {
  tags: 'smoke',
}, async () => {
  const { call, start, rested, questionOf, project, repository, file, keepers } = await delegation(server);
  await project.register_agent({ name: 'Lead' });
  const head = git(repository, 'rev-parse', 'HEAD');

  const task = steps(['reserve', '$PWD/notes.txt'], ['ask', 'Tabs?', ['Lead', 'human']], ['waitFor', file('go')]);
  const { worker_id, state } = await start(task, { supervisor: 'lead' });
  expect(state).toBe('starting');

  const { question_id, question } = await questionOf(worker_id);
  expect(question).toBe('Tabs?');
  expect(await call('worker_status', { worker_id })).toMatchObject({
    state: 'running',
    pending_question: { question_id },
  });
  expect(await project.whois({ agent_name: worker_id })).toMatchObject({
    supervisor: 'Lead',
    program: 'scripted',
    state: 'in_progress',
    reservations: [{ path_pattern: 'notes.txt' }],
  });
  await refusal(call('worker_followup', { worker_id, message: 'More' }), 'task_blocked');

  const message = steps(['write', 'notes.txt', 'two\n'], ['write', 'new.txt', ''], ['say', 'Used tabs.\n']);
  expect(await call('worker_reply', { worker_id, question_id, message })).toMatchObject({ stored: true });
  expect(await call('worker_status', { worker_id })).toMatchObject({
    state: 'running',
    turn: 1,
    pending_question: null,
  });
  await refusal(call('worker_followup', { worker_id, message: 'More' }), 'task_blocked');
  writeFileSync(file('go'), '');

  const done = await rested(worker_id, 2);
  expect(done).toMatchObject({ state: 'completed', response: 'Used tabs.', base_commit: head, error: null });
  expect(read(done.artifacts[0].prompt)).toContain(task);
  expect(read(done.artifacts[1].prompt)).toBe(`The agent Lead answered your question ${question_id}:\n\n${message}`);
  expect(read(done.artifacts[1].response)).toBe('Used tabs.\n');
  expect(read(done.artifacts[1].diff_summary)).toMatch(/notes\.txt \| 2 \+-[\s\S]*Untracked files:\n new\.txt/);
  expect(await project.whois({ agent_name: worker_id })).toMatchObject({ state: 'completed', reservations: [] });
  expect(await project.inbox('Lead')).toContainEqual(
    expect.objectContaining({ from: worker_id, body_md: expect.stringContaining('Used tabs.') }),
  );

  const followUp = {
    worker_id,
    message: steps(['sayEnv', ['AGENT_MAIL_TURN', 'AGENT_MAIL_MODEL', 'PWD']]),
    model: 'big',
  };
  expect(await call('worker_followup', followUp)).toMatchObject({ state: 'starting', turn: 3 });
  expect(JSON.parse((await rested(worker_id, 3)).response)).toEqual(['3', 'big', done.workspace]);

  const { events } = await call('worker_events', {});
  expect(events.map((event) => `${event.turn} ${event.state ?? event.type}`)).toEqual([
    ...['1 starting', '1 running', '1 question', '1 answer'],
    ...['2 starting', '2 running', '2 completed'],
    ...['3 starting', '3 running', '3 completed'],
  ]);
  expect(read(join(done.workspace, 'notes.txt'))).toBe('two\n');
  expect(git(done.workspace, 'branch', '--show-current')).toBe(done.branch);
  expect(git(repository, 'rev-list', '--all')).toBe(head);
  expect(git(done.workspace, 'diff', '--cached')).toBe('');
  expect(git(repository, 'status', '--porcelain')).toBe('');
  await expect.poll(keepers).toEqual([]);
});

test('a stop ends every process of the worker, keeps its files, and frees what it held', async () => {
  const { call, start, rested, project, file } = await delegation(server);
  const task = steps(['write', 'half.txt', ''], ['reserve', 'lib'], ['ask', 'Go on?'], ['hang', file('pids')]);
  const { worker_id, workspace } = await start(task);
  const { own } = await processesIn(file('pids'));
  expect(own.filter(isAlive)).toHaveLength(3);

  expect(await call('worker_stop', { worker_id })).toMatchObject({ state: 'cancelled' });
  expect(own.filter(isAlive)).toEqual([]);
  expect(existsSync(join(workspace, 'half.txt'))).toBe(true);
  expect(await project.whois({ agent_name: worker_id })).toMatchObject({
    liveness: 'retired',
    reservations: [],
    open_questions: [],
  });

  await call('worker_followup', { worker_id, message: 'Finish it.' });
  expect(await rested(worker_id, 2)).toMatchObject({ state: 'completed' });
  expect(await call('worker_stop', { worker_id })).toMatchObject({ state: 'completed' });
  expect(await project.whois({ agent_name: worker_id })).toMatchObject({ liveness: 'active' });
});

test('a turn that reaches its timeout fails and leaves no process', async () => {
  const { start, rested, project, file } = await delegation(server);
  const { worker_id } = await start(steps(['hang', file('pids')]), { timeout_sec: 3 });
  const { own } = await processesIn(file('pids'));

  expect(await rested(worker_id)).toMatchObject({ state: 'failed', error: expect.stringContaining('timeout of 3 s') });
  expect(own.filter(isAlive)).toEqual([]);
  expect(await project.whois({ agent_name: worker_id })).toMatchObject({ state: 'failed' });
});

test('a provider that exits with an error has failed, and one that is killed is interrupted', async () => {
  const { start, rested, project, file } = await delegation(server);
  const failing = await start(steps(['say', 'Half way'], ['exit', 3, 'Out of credit']));
  const dying = await start(steps(['ask', 'Still there?'], ['hang', file('pids')]));
  const { own } = await processesIn(file('pids'));
  process.kill(own[0], 'SIGKILL');

  expect(await rested(failing.worker_id)).toMatchObject({
    state: 'failed',
    response: 'Half way',
    error: 'scripted exited with code 3: Out of credit',
  });
  expect(await rested(dying.worker_id)).toMatchObject({ state: 'interrupted', pending_question: null });
  expect(own.filter(isAlive)).toEqual([]);
  const { agents, attention } = await project.project_status();
  expect(agents.map(({ state }) => state)).toEqual(['failed', 'failed']);
  expect(attention.map(({ kind }) => kind)).toEqual(['agent_failed', 'agent_failed']);
});

test('a turn and its early reply outlive a killed runner, and a new runner goes on from the same cursor', async () => {
  const { runner, start, startRunner, file } = await delegation(server);
  const { worker_id } = await start(steps(['ask', 'Which?'], ['waitFor', file('go')]));
  const { question_id, cursor } = await runner.questionOf(worker_id);
  await runner.call('worker_reply', { worker_id, question_id, message: steps(['say', 'The second.']) });
  expect(childrenOf(runner.pid), 'what a host that ends the runner could reach').toEqual([]);
  process.kill(runner.pid, 'SIGKILL');

  const next = await startRunner();
  expect((await next.call('worker_status', {})).workers).toMatchObject([{ worker_id, state: 'running', turn: 1 }]);
  writeFileSync(file('go'), '');
  expect(await next.rested(worker_id, 2)).toMatchObject({ state: 'completed', response: 'The second.' });
  const { events } = await next.call('worker_events', { after: cursor });
  expect(events.map((event) => event.state ?? event.type)).toEqual(['answer', 'starting', 'running', 'completed']);
});

test.for(['its keeper', 'its keeper and its provider'])(
  'a turn that lost %s is interrupted, and what was left is ended',
  async (lost) => {
    const { runner, start, startRunner, project, file } = await delegation(server);
    const { worker_id } = await start(steps(['hang', file('pids')]));
    const { keeper, own } = await processesIn(file('pids'));
    await runner.client.close();
    process.kill(keeper, 'SIGKILL');
    if (lost !== 'its keeper') process.kill(own[0], 'SIGKILL');

    const next = await startRunner();
    expect(await next.rested(worker_id)).toMatchObject({
      state: 'interrupted',
      error: expect.stringContaining('vanished'),
    });
    expect(own.filter(isAlive)).toEqual([]);
    expect(await project.whois({ agent_name: worker_id })).toMatchObject({ state: 'failed', stage: 'interrupted' });
  },
);

test('a worker whose tools give brief results reserves, asks and is answered', async () => {
  const { call, start, rested, questionOf, project } = await delegation(server);
  const { worker_id } = await start(steps(['askThroughTools', BIN, 'notes.txt', { question: 'Tabs?' }]));
  const { question_id } = await questionOf(worker_id);
  expect(await project.held(worker_id)).toEqual(['notes.txt']);

  await call('worker_reply', { worker_id, question_id, message: steps(['say', 'Used tabs.']) });
  const done = await rested(worker_id, 2);
  expect([read(done.artifacts[0].response), done.response]).toEqual([`Asked ${question_id}.`, 'Used tabs.']);
});
