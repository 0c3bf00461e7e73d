import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { expectSound, exportOf, query, tablesHolding } from './support.ts';

const server = useServer();
let keys = 0;
const keyed = () => ({ idempotencyKey: `key-${++keys}` });

async function expectGone(project, message_id, secret, wasIn) {
  expect(await tablesHolding(server, secret)).toEqual(wasIn.split(' '));
  const result = await project.redact_message({ message_id });
  expect(await tablesHolding(server, secret)).toEqual([]);
  expectSound(await exportOf(server, project.key));
  return result;
}

async function supervised() {
  const project = await newProject(server, 'Ann');
  await project.register_agent({ name: 'Bob', supervisor: 'Ann' });
  return project;
}
const newest = async (project, name) => (await project.inbox(name))[0].id;

test("a message's text leaves search, its thread, its replies' subjects and the results kept for retries", async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  const draft = { sender_name: 'Ann', to: ['Bob'], bcc: ['Cy'], body_md: 'Use hunter2\nto sign in', thread_id: 'keys' };
  const retry = keyed();
  const { id } = await project.send_message(draft, retry);
  const reply = (message_id, more) =>
    project.reply_message({ sender_name: 'Bob', message_id, body_md: 'ok', ...more }, keyed());
  const first = await reply(id);
  const second = await reply(first.id);
  const own = await reply(id, { subject: 'My own subject' });

  const result = await expectGone(project, id, 'hunter2', 'idempotency_keys messages threads');
  expect(result).toEqual({ redacted_ids: [id], retitled_ids: [first.id, second.id] });
  expect((await project.read_thread({ thread_id: 'keys' })).items).toMatchObject([
    { subject: '[redacted]', body_md: '[redacted]' },
    { subject: 'Re: [redacted]', body_md: 'ok' },
    { subject: 'Re: [redacted]', body_md: 'ok' },
    { id: own.id, subject: 'My own subject' },
  ]);
  expect((await project.read_message({ message_id: id })).receipts).toMatchObject([
    { ack_ts: expect.any(String) },
    { agent_name: 'Cy' },
  ]);
  expect((await project.search_messages({ query: 'to:Cy' })).items).toMatchObject([{ id }]);
  expect(await project.send_message(draft, retry)).toMatchObject({ id, subject: '[redacted]' });

  await project.redact_message({ message_id: id });
  const events = await project.events({ types: ['message.redacted'] });
  expect(events.map(({ data }) => data.message_id)).toEqual([id, first.id, second.id]);
});

test('a question loses its options, and can still be answered', async () => {
  const project = await newProject(server, 'Ann');
  const { id } = await project.ask_question({ sender_name: 'Ann', question: 'Is it sk1?', options: ['sk1'] }, keyed());
  await expectGone(project, id, 'sk1', 'idempotency_keys messages threads');
  const answer = await project.answer_question({ sender_name: 'human', question_id: id, answer: 'no' });
  expect(answer.subject).toBe('Re: [redacted]');
});

test.each(['human', 'Ann'])('a hil reason goes everywhere, from the copy that %s got', async (reader) => {
  const project = await supervised();
  const reason = `\u00a0 Is "sk2${reader}"\r\n\r\n> right?\n`;
  await project.report_status({ agent_name: 'Bob', state: 'blocked', reason }, keyed());
  await project.report_status({ agent_name: 'Bob', state: 'hil', reason }, keyed());
  const held = 'agents idempotency_keys messages threads';
  const { redacted_ids } = await expectGone(project, await newest(project, reader), `sk2${reader}`, held);
  expect(redacted_ids).toHaveLength(3);
  expect(await project.whois({ agent_name: 'Bob' })).toMatchObject({ state: 'hil', reason: '[redacted]' });
});

test('a reported error goes with the mail that quotes it, and other errors stay', async () => {
  const project = await supervised();
  await project.report_status({ agent_name: 'Bob', error: 'harmless' });
  await project.report_status({ agent_name: 'Bob', state: 'failed', reason: 'sk3 is refused', error: '401 for sk3' });
  await expectGone(project, await newest(project, 'Ann'), 'sk3', 'agents messages progress threads');
  expect((await project.whois({ agent_name: 'Bob' })).progress).toMatchObject([
    { error: 'harmless' },
    { error: '[redacted]' },
  ]);
});

test("a task's result goes with the mail that quotes its start", async () => {
  const project = await supervised();
  await project.create_task({ agent_name: 'Ann', subject: 'work', paths: ['src'] });
  const { claim_token } = await project.claim_task({ agent_name: 'Bob' });
  await project.finish_task(
    { task_id: 1, claim_token, status: 'completed', result: `sk4 ${'x'.repeat(3000)}` },
    keyed(),
  );
  const report = await newest(project, 'Ann');
  await project.file_reservation_paths({ agent_name: 'Ann', paths: ['src'] }, keyed());
  await project.create_task({ agent_name: 'Ann', subject: 'review', depends_on: [1] });
  // Dependencies that are this large are given shortened.
  const describe = (size) =>
    query(server, `update agent_mail.tasks set description = repeat('x', ${size}) where id = 1`);
  await describe(4_200_000);
  expect((await project.claim_task({ agent_name: 'Ann' }, keyed())).dependencies).toMatchObject([{ truncated: true }]);
  await describe(0);
  await expectGone(project, report, 'sk4', 'attempts idempotency_keys messages reservations tasks');
});

test("a shutdown's answer and a revocation's note go with their mail", async () => {
  const project = await supervised();
  const { granted } = await project.reserve('Bob', 'src');
  const revocation = { agent_name: 'Ann', file_reservation_id: granted[0].id, note: 'has sk5' };
  await project.force_release_file_reservation(revocation);
  await expectGone(project, await newest(project, 'Bob'), 'sk5', 'messages reservations');

  await project.request_shutdown({ sender_name: 'Ann' });
  await project.acknowledge_shutdown({ agent_name: 'Bob', accept: false, reason: 'rotating sk6' });
  await expectGone(project, await newest(project, 'Ann'), 'sk6', 'deliveries messages');
});

test("the server's notices to other agents stay, even with the same note", async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  for (const holder of ['Bob', 'Cy']) {
    const { granted } = await project.reserve(holder, holder);
    await project.force_release_file_reservation({
      agent_name: 'Ann',
      file_reservation_id: granted[0].id,
      note: 'stale',
    });
  }
  const message_id = await newest(project, 'Cy');
  expect((await project.redact_message({ message_id })).redacted_ids).toEqual([message_id]);
});

test("another project's message is not found", async () => {
  const [project, other] = [await newProject(server, 'Ann'), await newProject(server)];
  const { id } = await project.send('Ann', 'Ann', 'mine');
  await refusal(other.redact_message({ message_id: id }), 'message_not_found');
  expect((await project.read_message({ message_id: id })).body_md).toBe('mine');
});
