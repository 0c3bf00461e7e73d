import { afterAll, beforeAll, expect, test } from 'vitest';
import { connectMcp } from '../support/mcp.ts';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
let mcp;

beforeAll(async () => {
  mcp = await connectMcp(server.url, 'http-2026', { results: 'brief' });
});
afterAll(() => mcp.close());

async function newTeam() {
  const rest = await newProject(server, 'Ann', 'Bob', 'Cy');
  const brief = async (name, args) => {
    const { isError, structuredContent } = await mcp.raw(name, { project_key: rest.key, ...args });
    expect(isError, structuredContent.message).toBe(false);
    return structuredContent;
  };
  return { rest, brief, inbox: (more) => brief('fetch_inbox', { agent_name: 'Ann', ...more }) };
}

const idsOf = ({ result }) => result.map(({ id }) => id);
const WHOLE_SECONDS = expect.stringMatching(/:\d\dZ$/);

test('a result says nothing twice, and nothing that the caller has just said', async () => {
  const { brief } = await newTeam();
  const mail = { sender_name: 'Ann', to: ['Bob'], subject: 'Hi', body_md: 'Hello', thread_id: 't' };
  expect(await brief('send_message', mail)).toEqual({ id: expect.any(Number), created_ts: expect.any(String) });
  expect(await brief('send_message', { ...mail, to: ['all'] })).toMatchObject({ to: ['Bob', 'Cy'] });
  expect(await brief('file_reservation_paths', { agent_name: 'Ann', paths: ['a.ts'], reason: 'why' })).toEqual({
    granted: [{ id: expect.any(Number), path_pattern: 'a.ts', expires_ts: WHOLE_SECONDS }],
  });
  const shared = await brief('file_reservation_paths', { agent_name: 'Ann', paths: ['b.ts'], exclusive: false });
  expect(shared.granted[0].exclusive).toBe(false);
});

test('an empty answer is still said', async () => {
  const { rest, brief } = await newTeam();
  await rest.reserve('Bob', 'a.ts');
  expect(await brief('file_reservation_paths', { agent_name: 'Ann', paths: ['a.ts'] })).toMatchObject({
    granted: [],
    conflicts: [{ path: 'a.ts', holders: [{ agent_name: 'Bob' }] }],
  });
  expect(await brief('claim_task', { agent_name: 'Ann' })).toMatchObject({ task: null, why: { code: 'no_tasks' } });
  expect(await brief('check_file_reservations', { files: ['free.ts'] })).toEqual({ conflicts: [] });
  expect(await brief('project_status')).toMatchObject({ attention: [] });
});

test("an agent's own JSON is left as it is, and a task's time still makes an update conditional", async () => {
  const { rest, brief } = await newTeam();
  await rest.create_task({ agent_name: 'Bob', subject: 'Check' });
  const { claim_token } = await brief('claim_task', { agent_name: 'Ann' });
  const evidence = { failed: [], error: null, seconds: 0.25, priority: 2, run_ts: '2026-01-01T00:00:00.5Z' };
  await brief('finish_task', { task_id: 1, claim_token, status: 'completed', evidence });
  const { task } = await brief('read_task', { task_id: 1 });
  expect(task.evidence).toEqual(evidence);
  await brief('update_task', { task_id: 1, agent_name: 'Bob', status: 'pending', if_updated_ts: task.updated_ts });
});

test('a time that is passed back as since_ts skips nothing, and that of a message does not repeat it', async () => {
  const { rest, brief, inbox } = await newTeam();
  const { last_active_ts } = await brief('register_agent', { name: 'Ann' });
  const [first, second] = [await rest.send('Bob', 'Ann', 'one'), await rest.send('Bob', 'Ann', 'two')];
  const all = await inbox({ since_ts: last_active_ts });
  expect(idsOf(all)).toEqual([first.id, second.id]);
  expect(idsOf(await inbox({ since_ts: all.result[0].created_ts }))).toEqual([second.id]);
});

test('mail that was shown before shrinks to a few lines, and its hint gives it all back', async () => {
  const { rest, inbox } = await newTeam();
  const old = [];
  for (let n = 0; n < 5; n++) old.unshift((await rest.send('Bob', 'Ann', `body ${n}`, { subject: `Note ${n}` })).id);
  expect(idsOf(await inbox())).toEqual(old);
  const fresh = await rest.send('Cy', 'Ann', 'new');

  const { result, earlier } = await inbox();
  expect(result).toMatchObject([{ id: fresh.id, from: 'Cy', body_md: 'new' }]);
  expect(earlier).toMatchObject({ count: 5, latest: [4, 3, 2].map((n, at) => `${old[at]} from Bob: Note ${n}`) });
  const before_id = Number(/before_id (\d+)/.exec(earlier.read_rest)[1]);
  expect((await inbox({ before_id })).result.map(({ body_md }) => body_md)).toEqual(
    [4, 3, 2, 1, 0].map((n) => `body ${n}`),
  );
  for (const asking of [{ after_id: 0 }, { since_ts: '2020-01-01' }, { unread_only: true }])
    expect((await inbox(asking)).result).toHaveLength(6);
});

test('mail that still asks for something stays whole until it is settled', async () => {
  const { rest, inbox } = await newTeam();
  const question = await rest.ask_question({ sender_name: 'Bob', to: ['Ann', 'Cy'], question: 'Which?' });
  const toAck = await rest.send('Bob', 'Ann', 'Confirm', { ack_required: true });
  const urgent = await rest.send('Bob', 'Ann', 'Stop', { importance: 'urgent' });
  const shutdown = await rest.request_shutdown({ sender_name: 'Bob', to: ['Ann'] });
  await inbox();
  await rest.reply_message({ message_id: question.id, sender_name: 'Ann', body_md: 'Let me look' });
  expect(idsOf(await inbox())).toEqual([shutdown.id, urgent.id, toAck.id, question.id]);

  await rest.answer_question({ question_id: question.id, sender_name: 'Cy', answer: 'That one' });
  await rest.update_receipts({ agent_name: 'Ann', message_ids: [toAck.id], state: 'acknowledged' });
  await rest.update_receipts({ agent_name: 'Ann', message_ids: [urgent.id], state: 'read' });
  expect(idsOf(await inbox())).toEqual([shutdown.id]);
});

test('a summary has each heading once, and its examples only what its points leave out', async () => {
  const { rest, brief } = await newTeam();
  const note = (body) => rest.send('Ann', 'Ann', body, { thread_id: 'notes' });
  await note('## Learnings\n- one\n## Gotchas\n- two');
  const { id } = await note('## Learnings\n- three\n\nThe build is in tools/make.sh\n- [ ] four');
  expect(await brief('summarize_thread', { thread_id: 'notes', include_examples: true })).toMatchObject({
    summary: {
      key_points: ['## Learnings', 'one', 'three', '## Gotchas', 'two'],
      action_items: ['four'],
      files: ['tools/make.sh'],
    },
    examples: [{ id, not_in_summary: 'The build is in tools/make.sh' }],
  });

  await note(`## Many\n${Array.from({ length: 300 }, (_, n) => `- point ${n}`).join('\n')}`);
  const { summary, read_rest } = await brief('summarize_thread', { thread_id: 'notes' });
  expect([summary.key_points[0], summary.key_points.at(-1)]).toEqual(['## Many', 'point 299']);
  expect(summary.key_points).not.toContain('point 0');
  expect(read_rest).toContain('read_thread');
});

test('a summary keeps each point under its own headings, and each file that no point names', async () => {
  const { rest, brief } = await newTeam();
  const note = (body) => rest.send('Bob', 'Ann', body, { thread_id: 'choice' });
  await note('## Redis\n### Pros\n- fast, see data.ts\n## Postgres\n### Pros\n- in a.tsx already\n\nStart at a.ts');
  await note('## Redis\n- new to us\n### Pros\n- small');
  const summary = {
    key_points: [
      ...['## Redis', 'new to us', '### Pros', 'fast, see data.ts', 'small'],
      ...['## Postgres', '### Pros', 'in a.tsx already'],
    ],
    files: ['a.ts'],
  };
  expect(await brief('summarize_thread', { thread_id: 'choice' })).toMatchObject({ summary });
  expect(await brief('macro_prepare_thread', { thread_id: 'choice', agent_name: 'Ann' })).toMatchObject({
    thread: { summary, examples: [{ not_in_summary: 'Start at a.ts' }] },
    inbox: [{ thread_id: 'choice' }, { thread_id: 'choice' }],
  });
});

test('an example that is cut names the call that gives it whole', async () => {
  const { rest, brief } = await newTeam();
  const { id } = await rest.send('Ann', 'Ann', 'word '.repeat(9000), { thread_id: 'long' });
  const { examples } = await brief('summarize_thread', { thread_id: 'long', include_examples: true });
  expect(examples[0].read_rest).toContain(`read_message with message_id ${id}`);
});

test("a task's text is read in few parts, however long its other fields are", async () => {
  const { rest, brief } = await newTeam();
  const description = '語'.repeat(10_000);
  const paths = Array.from({ length: 400 }, (_, n) => `a/folder/with/a/rather/long/name/${n}.ts`);
  await rest.create_task({ agent_name: 'Ann', subject: 'Long', description, paths });
  const parts = [];
  for (let offset = 0; offset !== undefined; offset = parts.at(-1).next_offset)
    parts.push((await brief('read_task', { task_id: 1, field: 'description', offset })).task);
  expect(parts.map((part) => part.description).join('')).toBe(description);
  expect(parts.map(({ truncated }) => truncated)).toEqual([true, true, undefined]);
});

test('the hint for earlier mail keeps the filters of the call', async () => {
  const { rest, inbox } = await newTeam();
  const { id } = await rest.send('Bob', 'Ann', 'old', { thread_id: 't' });
  await inbox();
  expect((await inbox({ thread_id: 't' })).earlier.read_rest).toContain(`before_id ${id + 1} and the same thread_id`);
});

test('what only resembles a repetition stays', async () => {
  const { rest, brief, inbox } = await newTeam();
  await rest.send('Bob', 'Ann', 'bd-12 blocks it', { subject: 'bd-1' });
  await rest.send('Bob', 'Ann', 'bd-1: done', { subject: 'bd-1' });
  expect((await inbox()).result.map(({ subject }) => subject)).toEqual([undefined, 'bd-1']);
  const timed = { sender_name: 'Ann', question: 'Go on?', timeout_seconds: 60, default_answer: 'Yes' };
  expect(await brief('ask_question', timed)).toMatchObject({ created_ts: expect.any(String) });
  expect(await brief('set_contact_policy', { agent_name: 'Cy', policy: 'open' })).toEqual({ policy: 'open' });
});

test('a peek leaves mail new, so that its owner is still woken, and is no sign of life', async () => {
  const { rest, inbox } = await newTeam();
  const seen = await rest.send('Bob', 'Ann', 'seen');
  await inbox();
  await rest.passTime(3600);
  const unseen = await rest.send('Bob', 'Ann', 'unseen');

  const peeked = await inbox({ peek: true });
  expect([idsOf(peeked), peeked.mail_notice]).toEqual([[unseen.id, seen.id], undefined]);
  expect((await rest.whois({ agent_name: 'Ann' })).liveness).toBe('stale');
  expect(idsOf(await inbox({ wait_seconds: 50 }))).toEqual([unseen.id]);
});

test('a form that does not exist is refused with those that do', async () => {
  await expect(connectMcp(server.url, 'http-handshake', { results: 'short' })).rejects.toThrow('use brief or full');
});
