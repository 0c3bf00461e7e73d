import { expect, test } from 'vitest';
import { sweep } from '../../apps/server/src/oversight/sweeper.ts';
import { exportOf, importInto, query, removeProject } from '../data/support.ts';
import { newProject, refusal, waitersReach } from '../support/project.ts';
import { useServer } from '../support/server.ts';

// Only the tests sweep.
const server = useServer({ staleSeconds: 86_400, timings: { sweepMs: 3_600_000 } });
const TIMEOUT = { timeout_seconds: 600, default_answer: 'Keep it' };

async function newTeam() {
  const project = await newProject(server, 'Ann');
  return {
    ...project,
    ask: (more, options) =>
      project.ask_question({ sender_name: 'Ann', question: 'Drop it?', ...TIMEOUT, ...more }, options),
    hil: (more) => project.report_status({ agent_name: 'Ann', state: 'hil', reason: 'Drop it?', ...more }),
    answer: (question_id, answer, options) =>
      project.answer_question({ sender_name: 'human', question_id, answer }, options),
    stateOf: async (message_id) => (await project.read_message({ message_id })).question,
    attention: async () => (await project.project_status()).attention,
    async wait(seconds) {
      await project.passTime(seconds);
      await sweep(server.services);
    },
  };
}

test("when time runs out the asker's wait ends with its default, marked as nobody's answer", async () => {
  const team = await newTeam();
  const { id, expires_ts, created_ts } = await team.ask();
  expect(Math.round((Date.parse(expires_ts) - Date.parse(created_ts)) / 1000)).toBe(600);
  const shown = { expires_ts, default_answer: 'Keep it' };
  expect(await team.attention()).toMatchObject([shown]);
  expect((await team.whois({ agent_name: 'Ann' })).open_questions).toMatchObject([shown]);
  await team.wait(500);
  expect(await team.stateOf(id)).toMatchObject({ status: 'open', default_answer: 'Keep it' });

  const waiting = team.inbox('Ann', { wait_seconds: 50 });
  await waitersReach(server, 1);
  await team.wait(100);
  const [mail] = await waiting;
  expect(mail).toMatchObject({ kind: 'answer', from: 'system', is_default: true, reply_to: id });
  expect(mail.body_md).toMatch(/^Nobody answered .* default .*\n\n> Keep it$/);
  expect(await team.stateOf(id)).toMatchObject({ status: 'defaulted', answer_message_id: mail.id });
  expect(await team.events({ types: ['question.*'] })).toMatchObject([
    { type: 'question.defaulted', agent_name: 'Ann' },
  ]);
  expect(await team.attention()).toEqual([]);
});

test('an answer in time stands, and a late one is refused even before a sweep', async () => {
  const team = await newTeam();
  const [early, late] = [await team.ask(), await team.ask()];
  expect(await team.answer(early.id, 'Drop it')).not.toHaveProperty('is_default');
  await team.passTime(600);
  for (const text of ['Drop it', 'Keep it']) {
    const { message } = await refusal(team.answer(late.id, text, { idempotencyKey: text }), 'already_answered');
    expect(message).toMatch(/Time ran out.*"Keep it".*not sent/);
  }
  await sweep(server.services);
  expect(await team.inbox('Ann')).toMatchObject([
    { from: 'system', reply_to: late.id },
    { from: 'human', reply_to: early.id },
  ]);
});

test('a default ends hil as an answer does, and the lease runs again', async () => {
  const team = await newTeam();
  await team.create_task({ agent_name: 'Ann', subject: 'work' });
  await team.claim_task({ agent_name: 'Ann', lease_seconds: 300 });
  await team.hil({ options: ['Drop it', 'Keep it'], ...TIMEOUT });
  expect(await team.attention()).toMatchObject([
    { kind: 'hil', options: ['Drop it', 'Keep it'], default_answer: 'Keep it' },
  ]);
  await team.wait(600);
  expect(await team.whois({ agent_name: 'Ann' })).toMatchObject({
    state: 'in_progress',
    reason: null,
    tasks: [{ id: 1 }],
  });
  await team.wait(300);
  expect((await team.whois({ agent_name: 'Ann' })).tasks).toEqual([]);
});

test('repeating a hil report keeps its clock, new terms replace the question, and new words keep no terms', async () => {
  const team = await newTeam();
  const terms = { options: ['Yes', 'No'], ...TIMEOUT };
  const { question_id, expires_ts } = await team.hil(terms);
  for (const repeat of [terms, TIMEOUT, {}, { state: undefined, reason: undefined, options: [] }])
    expect(await team.hil(repeat)).toMatchObject({ question_id, expires_ts });

  await team.hil({ timeout_seconds: 60, default_answer: 'No' });
  expect((await team.stateOf(question_id)).status).toBe('withdrawn');
  expect(await team.attention()).toMatchObject([{ options: ['Yes', 'No'], default_answer: 'No' }]);

  expect(await team.hil({ reason: 'Keep it?' })).not.toHaveProperty('expires_ts');
  await team.wait(600);
  expect(await team.attention()).toMatchObject([{ detail: 'Keep it?', options: [] }]);
  expect(await team.inbox('Ann')).toEqual([]);
});

test('half a timeout, one out of bounds, and terms outside hil are refused', async () => {
  const team = await newTeam();
  for (const [fault, code = 'invalid_input'] of [
    [{ timeout_seconds: undefined }],
    [{ default_answer: undefined }],
    [{ default_answer: ' ' }],
    [{ timeout_seconds: 0 }],
    [{ timeout_seconds: 8 * 86_400 }],
    [{ default_answer: 'x'.repeat(501) }, 'too_large'],
  ]) {
    await refusal(team.ask(fault), code);
    await refusal(team.hil({ ...TIMEOUT, ...fault }), code);
  }
  for (const terms of [TIMEOUT, { options: ['Yes'] }])
    await refusal(team.hil({ state: 'blocked', ...terms }), 'invalid_input');
  expect(await team.attention()).toEqual([]);
});

test('one sweep ends more questions than fit in a step', async () => {
  const team = await newTeam();
  await Promise.all(Array.from({ length: 25 }, () => team.ask()));
  await team.wait(600);
  expect(await team.inbox('Ann', { limit: 500 })).toHaveLength(25);
});

test.each(['the open question', 'the closed question', 'the mail'])(
  'redacting %s removes the default',
  async (what) => {
    const team = await newTeam();
    const { id } = await team.ask({ default_answer: 'Use hunter2' }, { idempotencyKey: 'once' });
    if (what !== 'the open question') await team.wait(600);
    await team.redact_message({ message_id: what === 'the mail' ? (await team.inbox('Ann'))[0].id : id });
    await team.wait(600);
    expect(await team.inbox('Ann')).toMatchObject([{ is_default: true }]);
    const results = await query(server, 'select result from agent_mail.idempotency_keys');
    expect((await exportOf(server, team.key)) + JSON.stringify(results)).not.toContain('hunter2');
  },
);

test('a timeout survives pruning, export and import', async () => {
  const team = await newTeam();
  const { id } = await team.ask();
  await team.passTime(300);
  await team.prune_history({ before: new Date(Date.now() - 60_000).toISOString() });
  const file = await exportOf(server, team.key);
  await removeProject(team);
  await importInto(server, file);
  await team.wait(300);
  expect(await team.inbox('Ann')).toMatchObject([{ is_default: true, reply_to: id }]);
});
