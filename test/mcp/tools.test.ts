import { describe, expect, test } from 'vitest';
import { useSession } from './session.ts';

const s = useSession();
const stamped = async (stamp) =>
  (await s.rest.fetch_inbox(s.ann)).items.filter((row) => row[stamp]).map(({ id }) => id);

describe('mail', () => {
  test('fetch_inbox stamps what it returns as delivered, and nothing as read', async () => {
    await s.mailAnn('Old');
    const { id } = await s.mailAnn('New');
    await s.call('fetch_inbox', { ...s.ann, limit: 1 });
    expect([await stamped('delivered_ts'), await stamped('read_ts')]).toEqual([[id], []]);
  });

  test('the receipt tools take one id or several', async () => {
    const [a, b, c] = [await s.mailAnn('A'), await s.mailAnn('B'), await s.mailAnn('C')].map(({ id }) => id);
    expect(await s.call('mark_message_read', { ...s.ann, message_ids: [a, b] })).toMatchObject({ updated: 2 });
    expect(await s.call('acknowledge_message', { ...s.ann, message_id: `${c}` })).toEqual({ updated: 1 });
    expect([await stamped('read_ts'), await stamped('ack_ts')]).toEqual([[c, b, a], [c]]);
    await expect(s.call('mark_message_read', s.ann)).rejects.toThrow('message_id or message_ids is required');
  });

  test('a wait that runs out names the newest unread message', async () => {
    const { id } = await s.mailAnn('Lost on the way');
    await s.call('fetch_inbox', s.ann);
    const { content, structuredContent } = await s.mcp.raw('fetch_inbox', { ...s.ann, wait_seconds: 0.05 });
    expect(structuredContent).toMatchObject({ result: [], has_more: false, newest_unread: { id } });
    expect(content[1].text).toContain('Lost on the way');
  });

  test('the notice comes on calls made as the agent, until the mail is delivered', async () => {
    await s.mailAnn('Read me');
    expect((await s.call('register_agent', { project_key: s.project_key, name: 'ann' })).mail_notice).toContain(
      'Read me',
    );
    expect(await s.call('whois', s.ann)).not.toHaveProperty('mail_notice');
    expect(await s.structured('fetch_inbox', s.ann)).not.toHaveProperty('mail_notice');
    expect(await s.call('report_status', s.ann)).not.toHaveProperty('mail_notice');
  });

  test('a misspelt recipient argument sends nothing', async () => {
    await expect(s.call('send_message', { ...s.fromAnn, recipients: ['Bob'], body_md: 'Hi' })).rejects.toThrow(
      /^invalid_input: Unknown argument "recipients"/,
    );
    expect(await s.call('search_messages', { project_key: s.project_key })).toEqual([]);
  });

  test('a refusal names the argument that was ignored', async () => {
    await expect(s.call('send_message', { ...s.fromAnn, to: 'Bob', text: 'Hi' })).rejects.toThrow(
      /body_md is required.*Ignored unknown argument "text"/,
    );
  });
});

test.each(['human', 'Operator'])('no tool acts as %s', async (name) => {
  const { id } = await s.call('ask_question', { ...s.fromAnn, question: 'May I?' });
  const { project_key } = s;
  const calls = [
    ['send_message', { sender_name: name, to: 'Ann', body_md: 'Yes' }],
    ['reply_message', { sender_name: name, message_id: id, body: 'Yes' }],
    ['answer_question', { sender_name: name, question_id: id, answer: 'Yes' }],
    ['request_shutdown', { sender_name: name }],
    ['create_task', { agent_name: name, subject: 'Do it' }],
    ['fetch_inbox', { agent_name: name }],
    ['acknowledge_message', { agent_name: name, message_id: id }],
  ];
  for (const [tool, args] of calls)
    expect((await s.structured(tool, { project_key, ...args })).code, tool).toBe('forbidden');
  expect((await s.rest.read_message({ project_key, message_id: id })).receipts).toMatchObject([{ delivered_ts: null }]);
});

describe('reservations', () => {
  test('a conflict is a normal result that says what to do next', async () => {
    await s.rest.file_reservation_paths({ ...s.bob, paths: ['src/**'] });
    expect(await s.call('file_reservation_paths', { ...s.ann, paths: ['src/a.ts', 'free.ts'] })).toMatchObject({
      granted: [],
      conflicts: [{ path: 'src/a.ts', holders: [{ agent_name: 'Bob' }] }],
      next_step: expect.stringContaining('wait_seconds'),
    });
  });

  test.each([[''], [[]], ['[]']])('paths %j renews and releases nothing', async (paths) => {
    await s.rest.file_reservation_paths({ ...s.ann, paths: ['a.ts'] });
    expect((await s.call('renew_file_reservations', { ...s.ann, paths })).renewed).toBe(0);
    expect((await s.call('release_file_reservations', { ...s.ann, paths })).released).toBe(0);
    expect((await s.call('release_file_reservations', s.ann)).released).toBe(1);
  });
});

describe('tasks', () => {
  test('update_task leaves alone what is null or empty, and unsets what is in clear', async () => {
    const fields = { description: 'Keep', assignee: 'Bob', role: 'tester', paths: ['a.ts'], max_attempts: 7 };
    await s.call('create_task', { ...s.ann, subject: 'Test', ...fields });
    const update = async (args) => (await s.call('update_task', { ...s.ann, task_id: 1, ...args })).task;
    expect(await update({ subject: 'Retest', assignee: null, role: '', description: '' })).toMatchObject(fields);
    expect(await update({ clear: ['assignee'] })).toMatchObject({ ...fields, assignee: null });
    await expect(update({ role: 'lead', clear: 'role' })).rejects.toThrow('role is both given and in clear');
    await expect(update({ clear: 'subject' })).rejects.toThrow(
      'must be one of key, reviewer, assignee, role, thread_id',
    );
  });

  test('finish_task tells the owner of the claim about its mail', async () => {
    await s.rest.create_task({ ...s.bob, subject: 'Test' });
    const { claim_token } = await s.call('claim_task', s.ann);
    await s.mailAnn('One more thing');
    const finish = { project_key: s.project_key, task_id: 1, claim_token, status: 'COMPLETED' };
    expect((await s.call('finish_task', finish)).mail_notice).toContain('One more thing');
  });
});
