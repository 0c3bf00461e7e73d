import { describe, expect, test } from 'vitest';
import { scriptCall } from './bare-http.ts';
import { useSession } from './session.ts';

const s = useSession();
const script = async (name, args) => (await scriptCall(s.server.url, name, args)).structuredContent;

describe('spellings', () => {
  test('the project and a new name are taken under their other names', async () => {
    const project = await script('ensure_project', { project_key: s.project_key });
    expect(project).toMatchObject({ human_key: s.project_key, created_at: project.created_ts });
    expect(await script('register_agent', { human_key: s.project_key, agent_name: 'Di' })).toMatchObject({
      name: 'Di',
    });
    expect(await script('register_agent', { project_root: s.project_key, preferred_name: 'Ed' })).toMatchObject({
      name: 'Ed',
      warnings: [],
    });
  });

  test('a broadcast reaches everyone, also on a thread that has other participants', async () => {
    await s.mailAnn('Between us', { thread_id: 't' });
    const extras = { llm_mode: false, auto_contact_if_blocked: true, wait_for_previous: true };
    const sent = await script('send_message', {
      ...s.fromAnn,
      thread_id: 't',
      to: [],
      cc: [],
      broadcast: true,
      body: 'All',
      ...extras,
    });
    expect(sent.warnings).toEqual([]);
    expect(await s.call('fetch_inbox', s.cy)).toMatchObject([{ body_md: 'All' }]);
  });

  test('status "unread" filters the inbox', async () => {
    const { id } = await s.mailAnn('Read');
    await s.mailAnn('Unread');
    await script('mark_message_read', { ...s.ann, message_id: id });
    expect((await script('fetch_inbox', { ...s.ann, status: 'unread' })).result).toMatchObject([{ body_md: 'Unread' }]);
  });

  test.each([
    ['Plan', undefined, 'Re: Plan'],
    ['Re: Plan', undefined, 'Re: Plan'],
    ['RE: Plan', 'Re:', 'RE: Plan'],
    ['Plan', 'Ack:', 'Ack: Plan'],
  ])('a reply to %j with the prefix %j is %j', async (subject, subject_prefix, expected) => {
    const { id } = await s.mailAnn('Hi', { subject });
    expect((await script('reply_message', { ...s.fromAnn, message_id: id, body: 'Ok', subject_prefix })).subject).toBe(
      expected,
    );
  });

  test('options without effect give no warning', async () => {
    expect(await script('health_check', { reason: 'probe' })).not.toHaveProperty('warnings');
    expect(await script('whois', { ...s.ann, include_recent_commits: true, commit_limit: 5 })).not.toHaveProperty(
      'warnings',
    );
  });

  test('a missing project or agent is "not found", on which a client registers again', async () => {
    expect((await script('fetch_inbox', { ...s.ann, project_key: 'nowhere' })).message).toMatch(/project.*not found/i);
    expect((await script('fetch_inbox', { ...s.ann, agent_name: 'Nobody' })).message).toMatch(/agent.*not found/i);
  });
});

describe('result names', () => {
  test('a send and a reply give their deliveries', async () => {
    const sent = await s.call('send_message', { ...s.fromAnn, to: ['Bob'], body_md: 'Hi' });
    const reply = await s.call('reply_message', { ...s.fromAnn, message_id: sent.id, body_md: 'Also' });
    expect(sent.deliveries).toMatchObject([{ project: s.project_key, payload: { id: sent.id, sender_name: 'Ann' } }]);
    expect(sent.deliveries[0].payload).not.toHaveProperty('body_md');
    expect(reply).toMatchObject({
      reply: { id: reply.id, thread_id: sent.thread_id },
      deliveries: [{ payload: { id: reply.id } }],
    });
  });

  test('only a script pays for the duplicates in an inbox', async () => {
    const { id, created_ts } = await s.mailAnn('Hi');
    const before = await script('fetch_inbox', s.ann);
    expect(before.messages).toEqual(before.result);
    expect(before.result).toMatchObject([
      { sender_name: 'Bob', created_at: created_ts, unread: true, acknowledged: false },
    ]);
    await script('acknowledge_message', { ...s.ann, message_id: id });
    expect((await script('fetch_inbox', s.ann)).result).toMatchObject([{ unread: false, acknowledged: true }]);

    const forModel = await s.structured('fetch_inbox', s.ann);
    expect(forModel.result[0].sender_name).toBe('Bob');
    expect(JSON.stringify(forModel)).not.toMatch(/"(messages|created_at|unread|acknowledged)"/);
  });

  test('a reservation request says whether it succeeded, and tells a script who holds the path', async () => {
    const first = await script('file_reservation_paths', { ...s.bob, paths: ['a.ts'] });
    expect(first).toMatchObject({ success: true, granted: [{ agent: 'Bob' }] });
    expect(await script('file_reservation_paths', { ...s.ann, paths: ['a.ts'] })).toMatchObject({
      success: false,
      conflicts: [{ held_by: 'Bob', expires_at: first.granted[0].expires_ts, holders: [{ agent: 'Bob' }] }],
    });
    expect((await s.call('file_reservation_paths', { ...s.ann, paths: ['a.ts'] })).conflicts[0]).not.toHaveProperty(
      'held_by',
    );
  });

  test('evidence comes back as it was given, and no result has a key that a client would unwrap', async () => {
    const evidence = { from: 'abc123', slug: 'x', result: 'passed' };
    await s.rest.create_task({ ...s.bob, subject: 'Test' });
    const { claim_token } = await script('claim_task', s.ann);
    const task = { project_key: s.project_key, task_id: 1 };
    expect(
      (await script('finish_task', { ...task, claim_token, status: 'completed', result: 'Done', evidence })).task
        .evidence,
    ).toEqual(evidence);
    expect(Object.keys(await script('read_task', { ...task, field: 'result' }))).toEqual(['task']);
  });
});
