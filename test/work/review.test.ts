import { expect, test } from 'vitest';
import { refusal, waitersReach } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { teamOn } from './team.ts';

const server = useServer();

/** Ann has completed task 1, which `lead` has created and `human` reviews, unless `details` say otherwise. */
async function inReview(details = {}, ...others) {
  const team = await teamOn(server, { reviewer: 'human', paths: ['src'], ...details }, ...others);
  const claim = await team.claim('Ann');
  const done = { result: 'First try', evidence: { commit: 'abc1234' } };
  const { task } = await team.finish(claim, 'completed', done);
  return { ...team, submitted: task, finishAgain: () => team.finish(claim, 'completed', done) };
}

test('a task in review has freed its files, unblocks nothing, and asks its reviewer', async () => {
  const team = await inReview({ reviewer: 'bob' }, { depends_on: [1] }, { depends_on: [1], ready_when: 'finished' });
  expect(team.submitted).toMatchObject({ status: 'in_review', reviewer: 'Bob', owner: 'Ann', commit: 'abc1234' });
  expect((await team.finishAgain()).task).toEqual(team.submitted);
  expect(await team.held()).toEqual([]);
  expect((await team.list_tasks({ ready: true })).items).toEqual([]);
  expect(await team.inbox('Bob')).toMatchObject([
    { from: 'Ann', subject: 'Task 1 (work) is ready for your review', body_md: expect.stringContaining('> First try') },
  ]);
  expect(await team.subjects('lead')).toEqual(['Task 1 (work) is in review by Bob']);
  expect(await team.project_status()).toMatchObject({
    task_counts: { in_review: 1, completed: 0 },
    attention: [{ kind: 'review', task_id: 1, agent_name: 'Ann', to: ['Bob'] }],
  });
  expect((await team.whois({ agent_name: 'Bob' })).reviews).toEqual([{ id: 1, subject: 'work' }]);

  expect((await team.review('Bob', 'approve', { note: 'Good' })).task).toMatchObject({
    status: 'completed',
    commit: 'abc1234',
  });
  expect((await team.list_tasks({ ready: true })).items).toMatchObject([{ id: 2 }, { id: 3 }]);
  expect(await team.subjects('Ann')).toContain('Task 1 (work) was approved');
  expect(await team.attention()).toEqual([]);
  expect(await team.events({ types: ['task.submitted', 'task.reviewed', 'task.finished'] })).toMatchObject([
    { type: 'task.submitted', agent_name: 'Ann' },
    { type: 'task.reviewed', agent_name: 'Bob', data: { verdict: 'approve' } },
    { type: 'task.finished', agent_name: 'Ann', data: { status: 'completed' } },
  ]);
});

test('a task that fails is not reviewed', async () => {
  const team = await teamOn(server, { reviewer: 'human' });
  const claim = await team.claim('Ann');
  await refusal(team.review('human', 'approve'), 'task_blocked');
  expect((await team.finish(claim, 'failed')).task.status).toBe('failed');
  await refusal(team.review('human', 'approve'), 'already_finished');
});

test('a task that is sent back goes to its last owner first, with the note, and both attempts are kept', async () => {
  const team = await inReview();
  expect((await team.claim('Bob')).why).toMatchObject({ code: 'in_review', task_ids: [1] });
  const waiting = team.claim('Ann', { wait_seconds: 30 });
  await waitersReach(server, 1);
  await team.review('human', 'send_back', { note: 'Add a test' });
  const second = await waiting;
  expect(second.task).toMatchObject({ id: 1, note: 'Add a test', attempt: 2, result: 'First try', assignee: null });
  expect(second.task.commit).toBeUndefined();

  const { task } = await team.finish(second, 'completed', { result: 'Second try' });
  expect([task.status, task.note]).toEqual(['in_review', undefined]);
  await team.review('human', 'approve');
  expect(await team.attempts(1)).toMatchObject([
    {
      number: 1,
      agent_name: 'Ann',
      outcome: 'completed',
      result: 'First try',
      evidence: { commit: 'abc1234' },
      commit: 'abc1234',
      review: { verdict: 'send_back', by: 'human', note: 'Add a test' },
    },
    { number: 2, result: 'Second try', review: { verdict: 'approve', note: null } },
  ]);
});

test.each([
  ['retires', (team) => team.retire_agent({ agent_name: 'Ann' })],
  ['goes stale', (team) => team.passTime(301)],
  [
    'stays busy for a quarter of an hour',
    async (team) => {
      for (let step = 0; step < 4; step++) {
        await team.report_status({ agent_name: 'Ann' });
        await team.passTime(230);
      }
    },
  ],
])('a task that was sent back is for anyone once its last owner %s', async (_how, leave) => {
  const team = await inReview({ pinned: true });
  const { task } = await team.review('human', 'send_back', { note: 'Again' });
  expect(task.waits_for).toMatchObject({ code: 'assignee', agents: ['Ann'] });
  expect((await team.claim('Bob')).why.code).toBe('for_others');
  await leave(team);
  expect((await team.claim('Bob', { wait_seconds: 30 })).task).toMatchObject({ id: 1, note: 'Again' });
});

test('it is not kept for an owner that has gone already, unless it is pinned to that one', async () => {
  for (const pinned of [false, true]) {
    const team = await inReview({ assignee: 'Ann', pinned });
    await team.retire_agent({ agent_name: 'Ann' });
    await team.review('human', 'send_back');
    expect((await team.claim('Bob')).task?.id).toBe(pinned ? undefined : 1);
    expect(await team.attention()).toMatchObject(pinned ? [{ kind: 'task_unclaimable', agent_name: 'Ann' }] : []);
  }
});

test('a send-back uses up none of max_attempts', async () => {
  const team = await inReview({ max_attempts: 2 });
  await team.review('human', 'send_back');
  for (const status of ['pending', 'failed']) {
    await team.claim('Ann');
    await team.passTime(901);
    expect((await team.task(1)).status).toBe(status);
  }
  expect((await team.attempts(1)).at(-1)).toMatchObject({
    outcome: 'lease_expired',
    error: expect.stringContaining('2 of 2'),
  });
});

test('only the reviewer or a person decides, and nobody reviews its own work', async () => {
  const team = await inReview({ reviewer: 'Bob' }, { reviewer: 'Bob' });
  for (const other of ['Ann', 'lead']) await refusal(team.review(other, 'approve'), 'forbidden');
  await refusal(team.update(1, { reviewer: 'Ann' }), 'invalid_input');
  await refusal(team.update(1, { reviewer: null }), 'invalid_input');
  await refusal(team.update(2, { assignee: 'bob' }), 'invalid_input');
  await refusal(team.update(2, { reviewer: 'nobody' }), 'agent_not_found');
  await refusal(team.claim('Bob', { task_id: 2 }), 'claim_conflict');
  expect((await team.claim('Bob')).why.code).toBe('for_others');
  expect((await team.review('operator', 'approve')).task.status).toBe('completed');
});

test('of two verdicts at once one stands, and only that one can be repeated', async () => {
  const team = await inReview({ reviewer: 'Bob' });
  const verdicts = [() => team.review('Bob', 'approve'), () => team.review('human', 'send_back', { note: 'No' })];
  const outcomes = () =>
    Promise.all(
      verdicts.map((give) =>
        give().then(
          ({ task }) => task.status,
          ({ code }) => code,
        ),
      ),
    );
  const first = await outcomes();
  expect(first.filter((outcome) => outcome === 'already_finished')).toHaveLength(1);
  expect(await outcomes()).toEqual(first);
  expect(await team.events({ types: ['task.reviewed'] })).toHaveLength(1);
});

test('a verdict on an attempt that another has since replaced is refused', async () => {
  const team = await inReview({ reviewer: 'Bob' });
  await team.review('Bob', 'send_back');
  await team.finish(await team.claim('Ann'), 'completed');
  await refusal(team.review('human', 'approve', { if_updated_ts: team.submitted.updated_ts }), 'task_changed');
});

test('a retired reviewer shows under attention, and the one that replaces it is asked', async () => {
  const team = await inReview({ reviewer: 'Bob' });
  await team.retire_agent({ agent_name: 'Bob' });
  expect(await team.attention()).toMatchObject([{ kind: 'task_unclaimable', agent_name: 'Bob', task_id: 1 }]);
  expect(await team.subjects('lead')).toContain('Bob has retired with tasks to review');
  await team.update(1, { reviewer: 'human' });
  expect(await team.subjects('human')).toEqual(['Task 1 (work) is ready for your review']);
  expect(await team.attention()).toMatchObject([{ kind: 'review', to: ['human'] }]);
});

test.each([
  [{ status: 'cancelled' }, 'is cancelled'],
  [{ status: 'pending', reviewer: null }, 'was reopened'],
  [{ description: 'More' }, 'was changed'],
])('an update with %o in review tells the owner and the reviewer, and keeps the result', async (change, what) => {
  const team = await inReview();
  await refusal(team.update(1, { status: 'completed' }), 'claim_conflict');
  await team.update(1, change);
  for (const name of ['Ann', 'human']) expect(await team.subjects(name)).toContain(`Task 1 (work) ${what}`);
  expect(await team.attempts(1)).toMatchObject([{ result: 'First try', commit: 'abc1234' }]);
});

test.each([
  ['sent back', (team) => team.review('human', 'send_back', { note: 'No' }), null],
  ['reopened', (team) => team.update(1, { status: 'pending' }), null],
  [
    'sent back with other paths',
    (team) => team.update(1, { paths: ['lib'] }).then(() => team.review('human', 'send_back')),
    null,
  ],
  ['cancelled', (team) => team.update(1, { status: 'cancelled' }), null],
  ['approved', (team) => team.review('human', 'approve'), 'abc1234'],
])("the next holder of a task's files gets its commit only if that stands: %s", async (_what, decide, commit) => {
  const team = await teamOn(server, { reviewer: 'human', paths: ['src'] });
  await team.finish(await team.claim('Ann'), 'completed', { evidence: { commit: 'abc1234' } });
  await decide(team);
  expect((await team.file_reservation_paths({ agent_name: 'Bob', paths: ['src'] })).handovers).toMatchObject([
    { agent_name: 'Ann', commit, note: expect.stringMatching(commit ? /completed task 1/ : /do not merge/) },
  ]);
});

test('pruning leaves a task that is in review', async () => {
  const team = await inReview({}, {});
  const prune = async (subject) =>
    (await team.prune_history({ before: (await team.update(2, { subject })).updated_ts })).pruned.tasks;
  expect(await prune('first')).toBe(0);
  await team.review('human', 'approve');
  expect(await prune('second')).toBe(1);
});
