import { describe, expect, test } from 'vitest';
import { post, scriptCall, toolCall } from './bare-http.ts';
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

describe('what scripts count on', () => {
  test('a search hit has an excerpt, and a started session its name, only for a script', async () => {
    await s.mailAnn('The cache is cold');
    const search = { project_key: s.project_key, query: 'cache' };
    expect((await script('search_messages', search)).messages).toMatchObject([{ excerpt: 'The cache is cold' }]);
    expect((await s.call('search_messages', search))[0]).not.toHaveProperty('excerpt');
    const started = await script('macro_start_session', { human_key: s.project_key });
    expect(started).toHaveProperty('agent_name', started.agent.name);
    expect(await s.call('macro_start_session', s.ann)).not.toHaveProperty('agent_name');
  });

  test("a script's subject stands in for an empty body", async () => {
    const mail = { ...s.fromAnn, to: ['Bob'], subject: 'Build is green' };
    for (const body of [{ body_md: '' }, { body: ' \n' }, {}]) await script('send_message', { ...mail, ...body });
    const { id: message_id } = await s.mailAnn('Is it?');
    await script('reply_message', { ...mail, message_id, body_md: '' });
    expect((await s.rest.fetch_inbox(s.bob)).items.map(({ body_md }) => body_md)).toEqual(Array(4).fill(mail.subject));
    await expect(s.call('send_message', { ...mail, body_md: '' })).rejects.toThrow('body_md is empty');
    expect((await script('send_message', { ...s.fromAnn, body_md: '' })).message).toContain('body_md is empty');
  });

  test('expiring_within_minutes filters before the page is cut', async () => {
    for (const [path, ttl_seconds] of [
      ['late', 7200],
      ['soon', 300],
      ['sooner', 200],
    ])
      await s.rest.file_reservation_paths({ ...s.ann, paths: [path], ttl_seconds });
    const list = (more) =>
      script('list_file_reservations', { project_key: s.project_key, expiring_within_minutes: 10, limit: 1, ...more });
    const first = await list();
    expect(first).toEqual({
      result: [expect.objectContaining({ path_pattern: 'soon' })],
      has_more: true,
      next_page: expect.any(String),
    });
    expect(await list({ after_id: first.result[0].id })).toMatchObject({
      result: [{ path_pattern: 'sooner' }],
      has_more: false,
    });
    expect((await list({ expiring_within_minutes: '0' })).result).toEqual([]);
    expect((await list({ expiring_within_minutes: -1 })).message).toContain('expiring_within_minutes');
  });

  test('list_projects gives keys and slugs', async () => {
    const { slug } = await s.rest.read_project({ project_key: s.project_key });
    expect((await script('list_projects', { limit: 500 })).result.at(-1)).toMatchObject({
      human_key: s.project_key,
      slug,
    });
  });

  test('list_acks_pending gives what is not acknowledged, read or not, and stamps nothing', async () => {
    const ids = [];
    for (const subject of ['acknowledged', 'read', 'new'])
      ids.push((await s.mailAnn('Hi', { subject, ack_required: true })).id);
    await s.mailAnn('No answer needed');
    await s.call('acknowledge_message', { ...s.ann, message_id: ids[0] });
    await s.call('mark_message_read', { ...s.ann, message_id: ids[1] });
    expect((await script('list_acks_pending', { ...s.ann, limit: 5 })).result).toMatchObject([
      { id: ids[2], sender: 'Bob', subject: 'new' },
      { id: ids[1], sender: 'Bob', subject: 'read' },
    ]);
    expect((await s.rest.read_mail_notice(s.ann)).undelivered_count).toBe(2);
  });

  test.each([
    ['check_commit_conflicts', 'agent-mail guard'],
    ['install_precommit_guard', 'agent-mail setup'],
    ['macro_contact_handshake', 'send_message'],
    ['list_acks_overdue', 'list_acks_pending'],
    ['inbox_status', 'whois'],
    ['agent_dependencies', 'agent-mail waits'],
    ['delete_agent', 'retire_agent'],
    ['purge_deleted_agents', 'retire_agent'],
  ])('%s is refused in favour of %s, in words that set off no client', async (name, instead) => {
    const answer = await (await post(`${s.server.url}/mcp/`, toolCall(name, s.ann))).text();
    expect(answer).toMatch(new RegExp(`${name} is not supported.*${instead}`));
    expect(answer).not.toMatch(/not found|unexpected error/i);
  });

  test("a message's id gives a model its thread, and a script only the reason", async () => {
    const { id } = await s.mailAnn('Hello', { thread_id: 'bd-7' });
    const input = { project_key: s.project_key, thread_id: id };
    const warnings = [expect.stringContaining(`Message ${id} is in thread "bd-7".`)];
    expect(await s.structured('read_thread', input)).toMatchObject({ result: [{ id }], warnings });
    expect(await script('read_thread', input)).toMatchObject({ result: [], warnings });
    expect(await s.structured('fetch_inbox', { ...s.ann, ...input })).toMatchObject({ result: [], warnings });
    expect(await s.structured('summarize_thread', input)).toMatchObject({ warnings });
  });

  test("a search's explanation is in the text that a host shows", async () => {
    const { content } = await s.mcp.raw('search_messages', { project_key: s.project_key, query: 'from:Anne' });
    expect(content.map(({ text }) => text)).toEqual(['[]', expect.stringContaining('Nobody is named "Anne"')]);
  });
});
