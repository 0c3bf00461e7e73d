import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

test('a misspelt name stores nothing, and the nearest names are offered', async () => {
  const project = await newProject(server, 'team-lead', 'Bob', 'zebra', 'yak', 'xerus');
  const before = await project.events();

  const error = await refusal(project.send('Bob', 'team_lead', 'hi'), 'agent_not_found');
  expect(error.facts.nearest[0]).toBe('team-lead');
  expect(error.message).toContain('team-lead');
  await refusal(project.send('Bob', ['team-lead', 'nobody'], 'hi'), 'agent_not_found');

  expect((await project.search_messages()).items).toEqual([]);
  expect(await project.events()).toEqual(before);
});

test('a recipient gets one copy, however often it is named', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const sent = await project.send('ann', ['Bob', 'bob', 'all'], 'hi', { cc: ['Bob'], bcc: ['BOB'] });
  expect(sent).toMatchObject({ from: 'Ann', to: ['Bob'], cc: [] });
  expect(await project.inbox('Bob')).toHaveLength(1);
});

test('bcc delivers, and keeps the name out of to and cc', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  await project.send('Ann', 'Bob', 'hi', { bcc: ['Cy'] });
  expect(await project.inbox('Cy')).toMatchObject([{ to: ['Bob'], cc: [], body_md: 'hi' }]);
});

test('all is every other agent that is not retired, and not the person', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy', 'Di');
  await project.retire_agent({ agent_name: 'Di' });
  expect(await project.send('Ann', 'Broadcast', 'hi')).toMatchObject({ to: ['Bob', 'Cy'], warnings: [] });
});

test('the person needs no registering, under either name', async () => {
  const project = await newProject(server, 'Ann');
  await project.send('Ann', 'operator', 'question');
  await project.send('human', 'Ann', 'answer');
  expect(await project.inbox('human')).toMatchObject([{ from: 'Ann', to: ['human'] }]);
  expect(await project.inbox('Ann')).toMatchObject([{ from: 'human' }]);
  await refusal(project.send('system', 'Ann', 'forged'), 'agent_not_found');
});

test("with no recipients, mail goes to the thread's other participants, or else to all", async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  await project.send('Ann', 'Bob', 'first', { thread_id: 'feat/login' });
  expect((await project.send('Bob', [], 'second', { thread_id: 'feat/login' })).to).toEqual(['Ann']);
  expect((await project.send('Bob', undefined, 'third', { thread_id: 'unused' })).to).toEqual(['Ann', 'Cy']);
});

test('a stale or retired recipient, or none at all, gives a warning', async () => {
  const project = await newProject(server, 'Ann');
  expect((await project.send('Ann', 'all', 'anyone?')).warnings).toEqual([expect.stringContaining('nobody')]);

  for (const name of ['Bob', 'Cy']) await project.register_agent({ name });
  await project.retire_agent({ agent_name: 'Cy' });
  await project.passTime(301);
  const { warnings } = await project.send('Ann', ['Bob', 'Cy'], 'hi');
  expect(warnings).toEqual([expect.stringMatching(/^Stale.*Bob/), expect.stringMatching(/^Retired.*Cy/)]);
  expect(await project.inbox('Cy')).toHaveLength(1);
});

test("a missing subject is the body's first line, and a missing thread is msg-<id>", async () => {
  const project = await newProject(server, 'Ann');
  const sent = await project.send('Ann', 'Ann', '\n  ACK, starting\r\nmore');
  expect(sent).toMatchObject({ subject: 'ACK, starting', thread_id: `msg-${sent.id}`, kind: 'note' });
});

test('NUL and half an emoji become U+FFFD, and all other text is stored as sent', async () => {
  const project = await newProject(server, 'Ann');
  const kept = `👨‍👩‍👧 \u001b[31mred\u001b[0m '); drop table x; -- \\u0000 {"a"} \r\n`;
  const { id } = await project.send('Ann', 'Ann', `a\0b \ud83d ${kept}`, {
    subject: 's\0',
    thread_id: 'a "b", {c} \\ %41/é?#',
  });
  expect(await project.read_message({ message_id: id })).toMatchObject({
    body_md: `a\uFFFDb \uFFFD ${kept}`,
    subject: 's\uFFFD',
  });
  expect((await project.read_thread({ thread_id: 'a "b", {c} \\ %41/é?#' })).items).toHaveLength(1);
  await refusal(project.send('Ann', 'Ann', 'x', { thread_id: 'a\0' }), 'invalid_input');
});

test('a subject or snippet that is cut never splits an emoji', async () => {
  const project = await newProject(server, 'Ann');
  const family = '👨‍👩‍👧';
  const { subject } = await project.send('Ann', 'Ann', `x${family.repeat(100)}`);
  const [{ snippet }] = (await project.search_messages()).items;
  for (const text of [subject, snippet]) expect(text.replaceAll(family, '')).toBe('x…');
});

test("a reply goes to the original's sender in its thread, and acknowledges it", async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  const asked = await project.send('Ann', ['Bob', 'Cy'], 'blocked', {
    subject: 'Help',
    thread_id: 'bd-7',
    ack_required: true,
  });
  const reply = await project.reply_message({ message_id: asked.id, sender_name: 'Bob', body_md: 'on it' });
  expect(reply).toMatchObject({ to: ['Ann'], thread_id: 'bd-7', subject: 'Re: Help', reply_to: asked.id });
  expect((await project.read_message({ message_id: asked.id })).receipts).toMatchObject([
    { agent_name: 'Bob', ack_ts: expect.any(String) },
    { agent_name: 'Cy', ack_ts: null },
  ]);

  const again = await project.reply_message({ message_id: reply.id, sender_name: 'Ann', body_md: 'thanks' });
  expect(again.subject).toBe('Re: Help');
  const toOwn = await project.reply_message({ message_id: asked.id, sender_name: 'Ann', body_md: 'solved' });
  expect(toOwn.to).toEqual(['Bob', 'Cy']);
});

test("another project's message is not found", async () => {
  const [mine, other] = [await newProject(server, 'Ann'), await newProject(server, 'Ann')];
  const { id } = await other.send('Ann', 'Ann', 'private');
  await refusal(mine.read_message({ message_id: id }), 'message_not_found');
  await refusal(mine.reply_message({ message_id: id, sender_name: 'Ann', body_md: 'x' }), 'message_not_found');
  await refusal(mine.update_receipts({ agent_name: 'Ann', message_ids: [id], state: 'read' }), 'message_not_found');
});

test('each limit admits its own size and refuses one more', async () => {
  const project = await newProject(server, 'Ann');
  const body = 'é'.repeat(128 * 1024);
  await project.send('Ann', Array(500).fill('Ann'), body, { subject: '😀'.repeat(500), thread_id: '語'.repeat(200) });
  await refusal(project.send('Ann', 'Ann', `${body}x`), 'too_large');
  await refusal(project.send('Ann', 'Ann', 'x', { subject: 'x'.repeat(501) }), 'too_large');
  await refusal(project.send('Ann', 'Ann', 'x', { topic: 'x'.repeat(201) }), 'too_large');
  await refusal(project.send('Ann', Array(500).fill('Ann'), 'x', { cc: ['Ann'] }), 'too_large');
  await refusal(project.send('Ann', 'Ann', 'x', { thread_id: '..' }), 'invalid_input');
  expect(await project.inbox('Ann')).toMatchObject([{ body_md: body }]);
});
