import { expect, test } from 'vitest';
import { sweep } from '../../apps/server/src/oversight/sweeper.ts';
import { newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

async function newTeam() {
  const project = await newProject(server, 'lead', 'Bob');
  await project.register_agent({ name: 'Ann', supervisor: 'lead' });
  return {
    ...project,
    report: (status) => project.report_status({ agent_name: 'Ann', ...status }),
    ask: (more) => project.ask_question({ sender_name: 'Ann', question: 'Which database?', ...more }),
    answer: (sender_name, question_id, answer) => project.answer_question({ sender_name, question_id, answer }),
    attention: async () => (await project.project_status()).attention,
    subjects: async (name) => (await project.inbox(name)).map(({ subject }) => subject).reverse(),
  };
}

test('blocked and hil need a reason, going on clears it, and the supervisor hears each change once', async () => {
  const team = await newTeam();
  for (const state of ['blocked', 'hil']) await refusal(team.report({ state, reason: ' ' }), 'invalid_input');
  await team.report({ state: 'blocked', reason: 'No key' });
  await team.report({ state: 'blocked', reason: 'No key' });
  expect(await team.report({})).toMatchObject({ state: 'blocked', reason: 'No key' });
  expect(await team.attention()).toMatchObject([{ kind: 'blocked', agent_name: 'Ann', detail: 'No key' }]);
  expect(await team.report({ state: 'in_progress' })).toMatchObject({ reason: null });
  expect(await team.report({ state: 'failed', reason: 'Gave up' })).toMatchObject({ reason: 'Gave up' });
  expect(await team.subjects('lead')).toEqual(['Ann is blocked: No key', 'Ann has failed: Gave up']);
  expect(await team.events({ types: ['agent.status'] })).toHaveLength(3);
});

test('a failed agent keeps its reason and its error, and needs attention until it goes on or retires', async () => {
  const team = await newTeam();
  const why = { reason: 'Cannot build', error: 'ENOSPC' };
  await team.report({ state: 'failed', ...why });
  expect(await team.report({})).toMatchObject(why);
  expect(await team.attention()).toMatchObject([{ kind: 'agent_failed', detail: 'Cannot build\nENOSPC' }]);
  expect(await team.inbox('lead')).toMatchObject([{ body_md: expect.stringMatching(/Cannot build.*ENOSPC/s) }]);

  expect(await team.report({ state: 'in_progress', error: 'A passing one' })).not.toHaveProperty('error');
  expect(await team.attention()).toEqual([]);
  await team.report({ state: 'failed' });
  expect(await team.attention()).toMatchObject([{ kind: 'agent_failed', detail: 'No reason is recorded' }]);
  await team.report(why);
  expect(await team.retire_agent({ agent_name: 'Ann' })).toMatchObject({ state: 'failed', ...why });
  expect(await team.attention()).toEqual([]);
});

test('list_shutdowns gives each agent its latest request, with its answer', async () => {
  const team = await newTeam();
  const all = await team.request_shutdown({ sender_name: 'human', to: ['lead', 'Ann'] });
  const again = await team.request_shutdown({ sender_name: 'lead', to: ['Ann'] });
  await team.acknowledge_shutdown({ agent_name: 'Ann', accept: false, reason: 'Busy' });
  expect((await team.list_shutdowns()).items).toMatchObject([
    { agent_name: 'lead', from: 'human', message_id: all.id, accepted: null, reason: null },
    { agent_name: 'Ann', from: 'lead', message_id: again.id, accepted: false, reason: 'Busy' },
  ]);
});

test('in hil an agent neither goes stale nor loses its task, and the answer restarts both clocks', async () => {
  const team = await newTeam();
  await team.create_task({ agent_name: 'lead', subject: 'work', paths: ['src'] });
  await team.claim_task({ agent_name: 'Ann', lease_seconds: 600 });
  const { question_id } = await team.report({ state: 'hil', reason: 'May I drop the table?' });
  await team.passTime(30 * 24 * 3600);
  expect(await team.whois({ agent_name: 'Ann' })).toMatchObject({
    liveness: 'active',
    tasks: [{ id: 1 }],
    reservations: [{ task_id: 1 }],
    open_questions: [{ question_id, to: ['human'] }],
  });

  await team.answer('human', question_id, 'Yes');
  await team.passTime(240);
  expect(await team.whois({ agent_name: 'Ann' })).toMatchObject({
    state: 'in_progress',
    reason: null,
    liveness: 'active',
    tasks: [{ id: 1 }],
  });
  await team.passTime(360);
  expect(await team.whois({ agent_name: 'Ann' })).toMatchObject({ liveness: 'stale', tasks: [], reservations: [] });
});

test.each([
  ['leaving hil', (team) => team.report({ state: 'in_progress' })],
  ['retiring', (team) => team.retire_agent({ agent_name: 'Ann' })],
  ['answering it oneself', (team, id) => team.answer('Ann', id, 'Never mind')],
])('%s withdraws the question', async (_how, withdraw) => {
  const team = await newTeam();
  const { question_id } = await team.report({ state: 'hil', reason: 'Review?' });
  await withdraw(team, question_id);
  expect(await team.attention()).toEqual([]);
  expect((await team.whois({ agent_name: 'Ann' })).state).not.toBe('hil');
  expect((await refusal(team.answer('human', question_id, 'Fine'), 'already_answered')).message).toContain('withdrawn');
});

test('a question takes one answer, from an addressee, and a plain reply leaves it open', async () => {
  const team = await newTeam();
  const { id } = await team.ask({ to: ['Bob', 'human'], options: ['Postgres', 'SQLite'] });
  expect(await team.inbox('Bob')).toMatchObject([{ id, kind: 'question', options: ['Postgres', 'SQLite'] }]);
  await refusal(team.answer('lead', id, 'Redis'), 'forbidden');
  const reply = await team.reply_message({ sender_name: 'Bob', message_id: id, body_md: 'Hmm' });
  expect(reply.warnings).toEqual([expect.stringContaining('still open')]);
  await refusal(team.answer('Ann', reply.id, 'x'), 'message_not_found');
  expect(await team.attention()).toMatchObject([
    { kind: 'question', question_id: id, options: ['Postgres', 'SQLite'] },
  ]);

  const answer = await team.answer('Bob', id, 'Postgres');
  expect(await team.answer('Bob', id, 'Postgres')).toEqual(answer);
  await refusal(team.answer('human', id, 'SQLite'), 'already_answered');
  expect((await team.inbox('Ann')).filter(({ kind }) => kind === 'answer')).toMatchObject([
    { id: answer.id, reply_to: id },
  ]);
  expect((await team.read_message({ message_id: id })).question).toEqual({
    status: 'answered',
    answer_message_id: answer.id,
  });
  expect(await team.attention()).toEqual([]);
});

test('going stale is announced once each time, and needs attention only with work in hand', async () => {
  const team = await newTeam();
  await team.reserve('Bob', 'src');
  await team.report({ state: 'blocked', reason: 'No key' });
  async function fallSilent() {
    await team.passTime(301);
    await Promise.all([sweep(server.services), sweep(server.services)]);
  }
  await fallSilent();
  expect(await team.attention()).toMatchObject([{ kind: 'blocked' }, { kind: 'stale', agent_name: 'Bob' }]);
  await fallSilent();
  await team.report({});
  await fallSilent();
  await team.report({ state: 'completed' });
  await fallSilent();
  expect(await team.subjects('lead')).toEqual([
    'Ann is blocked: No key',
    'Ann has gone stale',
    'Ann has gone stale',
    'Ann has completed',
  ]);
  expect(await team.events({ types: ['agent.stale'], agent: 'Bob' })).toHaveLength(1);
});

async function claimTask(team) {
  await team.create_task({ agent_name: 'lead', subject: 'work' });
  await team.claim_task({ agent_name: 'Ann' });
}
const HOLD = { nothing: () => {}, files: (team) => team.reserve('Ann', 'src'), 'a task': claimTask };

test.each([
  ['idle', 'nothing', false],
  ['idle', 'files', true],
  ['idle', 'a task', true],
  ['in_progress', 'nothing', true],
  ['blocked', 'nothing', true],
  ['completed', 'nothing', false],
  ['completed', 'files', true],
  ['failed', 'a task', true],
])('an agent that is %s and holds %s goes stale; its supervisor gets mail: %s', async (state, holding, isMailed) => {
  const team = await newTeam();
  await HOLD[holding](team);
  await team.report({ state, reason: 'No key' });
  await team.passTime(301);
  await sweep(server.services);
  expect(await team.events({ types: ['agent.stale'], agent: 'Ann' })).toHaveLength(1);
  expect((await team.subjects('lead')).includes('Ann has gone stale')).toBe(isMailed);
});

test('retiring a silent agent is no sign of its life, but of the agent that the header names', async () => {
  const team = await newTeam();
  await team.passTime(3600);
  const { last_active_ts } = await team.whois({ agent_name: 'Ann' });
  const retired = await team.retire_agent({ agent_name: 'Ann' }, { actor: 'lead' });
  expect(retired).toMatchObject({ liveness: 'retired', last_active_ts });
  expect((await team.whois({ agent_name: 'lead' })).liveness).toBe('active');
});

test("finishing a task is a sign of its owner's life", async () => {
  const team = await newTeam();
  await team.create_task({ agent_name: 'lead', subject: 'work' });
  const { claim_token } = await team.claim_task({ agent_name: 'Ann', lease_seconds: 7200 });
  await team.passTime(3600);
  await team.finish_task({ task_id: 1, claim_token, status: 'completed' });
  expect((await team.whois({ agent_name: 'Ann' })).liveness).toBe('active');
});

test('an acknowledgement is overdue after 30 minutes, but not from a retired agent', async () => {
  const team = await newTeam();
  const { id } = await team.send('lead', ['Ann', 'Bob'], 'Confirm', { ack_required: true });
  await team.passTime(29 * 60);
  expect(await team.attention()).toEqual([]);
  await team.retire_agent({ agent_name: 'Bob' });
  await team.passTime(61);
  expect(await team.attention()).toMatchObject([{ kind: 'overdue_ack', agent_name: 'Ann', message_id: id }]);
  await team.update_receipts({ agent_name: 'Ann', message_ids: [id], state: 'acknowledged' });
  expect(await team.attention()).toEqual([]);
});

test("of more than 500 overdue acknowledgements, the person's own and the oldest are listed", {
  tags: 'slow',
}, async () => {
  const team = await newTeam();
  const crowd = Array.from({ length: 60 }, (_, n) => `worker-${n}`);
  for (const name of crowd) await team.register_agent({ name });
  for (let n = 1; n <= 10; n++) await team.send('lead', crowd, `Confirm ${n}`, { ack_required: true });
  await team.send('lead', ['human'], 'Confirm', { ack_required: true });
  await team.passTime(31 * 60);
  const overdue = await team.attention();
  expect(overdue).toHaveLength(500);
  expect(overdue.slice(-2)).toMatchObject([{ detail: expect.stringContaining('Confirm 9') }, { agent_name: 'human' }]);
});

test('an agent may decline a shutdown and accept it later, which frees what it holds', async () => {
  const team = await newTeam();
  const acknowledge = (answer) => team.acknowledge_shutdown({ agent_name: 'Ann', ...answer });
  await refusal(acknowledge(), 'not_found');
  await team.reserve('Ann', 'src');
  await team.request_shutdown({ sender_name: 'lead', to: ['Ann'] });

  for (const _repeat of [1, 2]) await acknowledge({ accept: false, reason: 'Mid-commit' });
  expect(await team.held()).toEqual(['src']);
  for (const _repeat of [1, 2]) expect((await acknowledge()).liveness).toBe('retired');
  expect(await team.held()).toEqual([]);
  expect(await team.subjects('lead')).toEqual(['Ann declined the shutdown', 'Ann accepted the shutdown']);

  await team.register_agent({ name: 'Ann' });
  await refusal(acknowledge(), 'not_found');
});

test('whois shortens a very long open question, and says so', async () => {
  const team = await newTeam();
  await team.ask({ question: 'x'.repeat(100_000) });
  expect((await team.whois({ agent_name: 'Ann' })).open_questions).toMatchObject([
    { body_md: `${'x'.repeat(7999)}…`, truncated: true },
  ]);
});
