// @module-tag slow
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { connectMcp } from '../support/mcp.ts';
import { refusal } from '../support/project.ts';
import { startServer, useServer } from '../support/server.ts';
import { delegation, read, steps } from './support.ts';

const server = useServer();

async function waitingWorker({ start, rested }, step = ['ask', 'Which?'], more = {}) {
  const { worker_id } = await start(steps(step), more);
  const { state, pending_question } = await rested(worker_id);
  expect(state).toBe('waiting_for_instructions');
  return { worker_id, question_id: pending_question.question_id };
}

const lastPrompt = ({ artifacts }) => read(artifacts.at(-1).prompt);

test("the person's answer continues a worker while no runner is up, and a later reply is refused", async () => {
  const setting = await delegation(server);
  const { project, startRunner, runner } = setting;
  const { worker_id, question_id } = await waitingWorker(setting);
  expect((await project.project_status()).attention).toContainEqual(
    expect.objectContaining({ question_id, to: ['human'] }),
  );
  await runner.client.close();

  await project.answer_question({ question_id, sender_name: 'human', answer: 'The blue one' });
  await expect.poll(async () => (await project.whois({ agent_name: worker_id })).state).toBe('completed');
  const next = await startRunner();
  expect(lastPrompt(await next.rested(worker_id, 2))).toBe(
    `The person answered your question ${question_id}:\n\nThe blue one`,
  );
  expect(await project.inbox(worker_id, { unread_only: true })).toEqual([]);
  await refusal(next.call('worker_reply', { worker_id, question_id, message: 'Red' }), 'already_finished');
});

test("a default continues a worker, and is not passed off as anyone's answer", async () => {
  const setting = await delegation(server);
  const report = { state: 'hil', reason: 'Which?', timeout_seconds: 120, default_answer: 'The blue one' };
  const { worker_id, question_id } = await waitingWorker(setting, ['report', report]);
  await setting.project.passTime(120);
  await expect.poll(async () => (await setting.project.whois({ agent_name: worker_id })).state).toBe('completed');
  expect(lastPrompt(await setting.rested(worker_id, 2))).toMatch(
    new RegExp(`^Nobody answered your question ${question_id} in time.*\n\n> The blue one$`),
  );
});

test.each([
  ['no supervisor', undefined, ['ask', 'Which?'], 'The agent that gave you the task'],
  ['the person as supervisor', 'human', ['ask', 'Which?'], 'The agent that gave you the task'],
  ['a supervisor who was not asked', 'Lead', ['report', { state: 'hil', reason: 'Which?' }], 'The agent Lead'],
])("with %s, a reply closes the person's question without speaking as the person", async (_, supervisor, step, who) => {
  const setting = await delegation(server);
  const { call, rested, project } = setting;
  await project.register_agent({ name: 'Lead' });
  const { worker_id, question_id } = await waitingWorker(setting, step, { supervisor });

  await call('worker_reply', { worker_id, question_id, message: 'Red' });
  expect(lastPrompt(await rested(worker_id, 2))).toBe(`${who} answered your question ${question_id}:\n\nRed`);
  expect((await project.search_messages({ query: 'from:human' })).items).toEqual([]);
  expect((await project.project_status()).attention).toEqual([]);
  expect(await call('worker_reply', { worker_id, question_id, message: 'Red' })).toMatchObject({ stored: true });
  await refusal(call('worker_reply', { worker_id, question_id, message: 'Blue' }), 'already_answered');
});

test('a reply is refused for a question that the person has answered, or that is not the worker’s', async () => {
  const { call, start, questionOf, rested, project, file } = await delegation(server);
  const { worker_id } = await start(steps(['ask', 'Which?'], ['waitFor', file('go')]));
  const { question_id } = await questionOf(worker_id);
  await project.register_agent({ name: 'Other' });
  const foreign = await project.ask_question({ sender_name: 'Other', question: 'May I?' });
  await project.answer_question({ question_id, sender_name: 'human', answer: 'Blue' });

  await refusal(call('worker_reply', { worker_id, question_id, message: 'Red' }), 'already_answered');
  await refusal(call('worker_reply', { worker_id, question_id: foreign.id, message: 'Yes' }), 'not_found');
  writeFileSync(file('go'), '');
  expect(lastPrompt(await rested(worker_id, 2))).toMatch(/\n\nBlue$/);
});

test.for(['human', 'agent-mail-runner'])(
  'an answer from %s wakes a worker that waits in its inbox, and starts no other turn',
  async (from) => {
    const { call, start, questionOf, rested, project, file } = await delegation(server);
    const { worker_id } = await start(steps(['ask', 'Which?'], ['waitFor', file('go')]));
    const { question_id } = await questionOf(worker_id);
    const mcp = await connectMcp(server.url, 'http-2026');
    const mail = mcp.call('fetch_inbox', { project_key: project.key, agent_name: worker_id, wait_seconds: 30 });
    if (from === 'human') await project.answer_question({ question_id, sender_name: from, answer: 'Blue' });
    else await call('worker_reply', { worker_id, question_id, message: 'Blue' });
    expect(await mail.finally(mcp.close)).toMatchObject([{ from, body_md: expect.stringMatching(/Blue$/) }]);

    writeFileSync(file('go'), '');
    expect(await rested(worker_id)).toMatchObject({ state: 'completed', turn: 1 });
    expect((await project.list_agents()).items.map(({ name }) => name)).toEqual([worker_id]);
  },
);

test('a reply to a turn that then crashes goes with the follow-up', async () => {
  const { call, start, questionOf, rested, file } = await delegation(server);
  const { worker_id } = await start(steps(['ask', 'Which?'], ['waitFor', file('go')], ['die']));
  await call('worker_reply', { worker_id, question_id: (await questionOf(worker_id)).question_id, message: 'Red' });
  writeFileSync(file('go'), '');
  expect(await rested(worker_id)).toMatchObject({ state: 'interrupted' });
  await call('worker_followup', { worker_id, message: 'Try again' });
  expect(lastPrompt(await rested(worker_id, 2))).toMatch(/Red\n\n.*\n\nTry again$/);
});

test('a worker that calls itself blocked or failed has not completed', async () => {
  const setting = await delegation(server);
  const { worker_id } = await setting.start(steps(['report', { state: 'failed', error: 'No database' }]));
  expect(await setting.rested(worker_id)).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('No database'),
  });

  const blocked = await waitingWorker(setting, ['report', { state: 'blocked', reason: 'Need the schema' }]);
  expect(await setting.questionOf(blocked.worker_id)).toMatchObject({ question: 'Need the schema' });
});

test('mail, and an answer to a question that somebody else asked in its name, do not continue a worker', async () => {
  const setting = await delegation(server);
  const { project, eventOf } = setting;
  const { worker_id } = await waitingWorker(setting);
  await project.send('human', worker_id, 'Run again');
  const forged = await project.ask_question({ sender_name: worker_id, question: 'What shall I run?' });
  await project.answer_question({ question_id: forged.id, sender_name: 'human', answer: 'Anything' });

  await project.retire_agent({ agent_name: worker_id });
  expect(await eventOf(worker_id, ({ state }) => state === 'cancelled')).toMatchObject({ turn: 1 });
});

test('a waiting worker stays active, goes stale once its keeper is dead, and is resumed by the next runner', async () => {
  const setting = await delegation(server, { flags: ['--heartbeat-seconds', '0.1'] });
  const { project, runner, startRunner, keepers } = setting;
  const { worker_id, question_id } = await waitingWorker(setting);
  const liveness = async () => (await project.whois({ agent_name: worker_id })).liveness;
  await runner.client.close();
  await project.passTime(400);
  await expect.poll(liveness).toBe('active');

  process.kill(keepers()[0], 'SIGKILL');
  await expect.poll(keepers).toEqual([]);
  // Its last heartbeat may still be on its way.
  await expect.poll(() => project.passTime(400).then(liveness)).toBe('stale');

  await project.answer_question({ question_id, sender_name: 'human', answer: steps(['say', 'Resumed']) });
  const [one] = await Promise.all([startRunner(), startRunner()]);
  expect(await one.rested(worker_id, 2)).toMatchObject({ state: 'completed', turn: 2, response: 'Resumed' });
});

test('a reply and a result that come while the server is away reach it when it is back', async () => {
  const first = await startServer();
  const setting = await delegation(first);
  const { call, start, rested, eventOf, project, file } = setting;
  const { worker_id, question_id } = await waitingWorker(setting);
  const busy = await start(steps(['waitFor', file('go')], ['say', 'Done alone']));
  await eventOf(busy.worker_id, ({ state }) => state === 'running');
  await first.stop();

  writeFileSync(file('go'), '');
  const { warnings } = await call('worker_reply', { worker_id, question_id, message: steps(['say', 'Got it']) });
  expect(warnings).toEqual([expect.stringContaining('will be sent')]);
  expect(await rested(busy.worker_id)).toMatchObject({ state: 'completed', response: 'Done alone' });

  await startServer({ storage: first.storage, port: Number(new URL(first.url).port) });
  expect(await rested(worker_id, 2)).toMatchObject({ state: 'completed', response: 'Got it' });
  await expect.poll(async () => (await project.whois({ agent_name: busy.worker_id })).state).toBe('completed');
});
