import { operationEntries } from '@agent-mail/protocol';
import { expect, test } from 'vitest';
import { post, toolCall } from '../mcp/bare-http.ts';
import { inProject, newProject, refusal } from '../support/project.ts';
import { checkedClient, useServer } from '../support/server.ts';
import { busyProject, soundInput } from '../support/sound-input.ts';

const server = useServer({ auth: true, adminToken: 'admin-token-of-the-test', rateLimit: 1e6 });
const SCOPES = ['none', 'read', 'agent', 'project', 'human', 'admin'];

/** Written out apart from the declarations, so that a new operation fails here until someone has thought about it. */
const WEAKEST_SCOPE = {
  none: 'health_check liveness_check',
  read: `list_projects read_project list_agents whois fetch_inbox list_acks_pending read_mail_notice read_message search_messages list_threads
    read_thread summarize_thread list_file_reservations check_file_reservations list_tasks read_task read_events project_status
    read_report list_checkouts read_scan_targets list_waits preview_reservation read_scope list_shutdowns count_thread_messages`,
  agent: `ensure_project register_agent retire_agent send_message reply_message update_receipts file_reservation_paths
    renew_file_reservations release_file_reservations force_release_file_reservation create_task create_tasks update_task claim_task
    finish_task review_task report_status ask_question answer_question acknowledge_shutdown report_checkouts report_changed_files
    reserve_edited_files release_edited_files release_committed_files end_session acquire_lock renew_lock release_lock withdraw_request`,
  project: 'request_shutdown',
  admin: `create_token list_tokens revoke_token redact_message redact_task prune_history delete_project read_notifications
    send_test_notification`,
};

async function clientWith(scope, project_key, agent_name = 'Ann') {
  if (scope === 'none') return checkedClient(server.url);
  const grant = { scope, ...(scope !== 'admin' && { project_key }), ...(scope === 'agent' && { agent_name }) };
  return checkedClient(server.url, { token: (await server.client.create_token(grant)).token });
}

const as = async (scope, project, agent) =>
  inProject({ ...server, client: await clientWith(scope, project.key, agent) }, project.key);
const outcomeOf = (call) =>
  call.then(
    () => 'let in',
    ({ code, status }) => ([401, 403].includes(status) || status >= 500 ? code : 'let in'),
  );

test('WEAKEST_SCOPE lists every operation once', () => {
  const listed = Object.values(WEAKEST_SCOPE).flatMap((names) => names.split(/\s+/));
  expect(listed.sort()).toEqual(operationEntries.map(([name]) => name).sort());
});

test.each(operationEntries)(
  '%s is open to the scopes that it should be, and never to another project or agent',
  { tags: 'slow' },
  async (name, operation) => {
    const weakest = SCOPES.findIndex((scope) => WEAKEST_SCOPE[scope]?.split(/\s+/).includes(name));
    expect(weakest, 'Add the operation to WEAKEST_SCOPE').not.toBe(-1);
    const { project, known } = await busyProject(server);
    const other = await newProject(server, 'Ann');
    const input = soundInput(operation, { ...known, id: 2 ** 30 });
    const attempt = async (client) => outcomeOf((await client).call(name, input));
    const before = await project.events();

    for (const scope of SCOPES.slice(0, weakest)) {
      expect(await attempt(clientWith(scope, project.key)), scope).toBe(
        scope === 'none' ? 'unauthorized' : 'forbidden',
      );
    }
    if ('project_key' in input || 'human_key' in input) {
      for (const scope of SCOPES.slice(1, -1))
        expect(await attempt(clientWith(scope, other.key)), `${scope} of another`).toBe('forbidden');
    }
    if (
      operation.effect === 'write' &&
      !['ensure_project', 'report_checkouts', 'release_committed_files'].includes(name)
    ) {
      expect(await attempt(clientWith('agent', project.key, 'Bob')), 'as another agent').toBe('forbidden');
    }
    expect(await project.events()).toEqual(before);

    for (const scope of SCOPES.slice(weakest)) {
      // Some operations use up what they act on.
      const fresh = operation.effect === 'write' ? await busyProject(server) : { project, known };
      const client = await clientWith(scope, fresh.project.key);
      expect(await outcomeOf(client.call(name, soundInput(operation, { ...fresh.known, id: 2 ** 30 }))), scope).toBe(
        'let in',
      );
    }
  },
);

test('over MCP no tool reaches another project, and no writing tool works with a read token', async () => {
  const { project, known } = await busyProject(server);
  const tokenOf = async (scope, { key }) => (await server.client.create_token({ scope, project_key: key })).token;
  const [reader, stranger] = [await tokenOf('read', project), await tokenOf('human', await newProject(server))];
  const before = await project.events();
  for (const [name, operation] of operationEntries.filter(
    ([, { tool, access }]) => tool !== 'none' && access !== 'public',
  )) {
    for (const token of operation.effect === 'write' ? [reader, stranger] : [stranger]) {
      const response = await post(`${server.url}/mcp`, toolCall(name, soundInput(operation, known)), {
        headers: { authorization: `Bearer ${token}` },
      });
      expect((await response.json()).result.structuredContent.code, name).toBe('forbidden');
    }
  }
  expect(await project.events()).toEqual(before);
});

test('only an admin creates projects, and a project token sees its own alone', async () => {
  const project = await newProject(server);
  const client = await clientWith('human', project.key);
  await refusal(client.ensure_project({ human_key: 'brand-new' }), 'forbidden');
  await refusal(client.register_agent({ project_key: 'brand-new', name: 'Ann' }), 'forbidden');
  await refusal(server.client.read_project({ project_key: 'brand-new' }), 'project_not_found');
  expect((await client.list_projects()).items).toMatchObject([{ human_key: project.key }]);
});

test('adding roots takes a project token, and speaking as human a human token', async () => {
  const project = await newProject(server, 'Ann');
  const addRoot = async (scope) =>
    (await clientWith(scope, project.key)).ensure_project({ human_key: project.key, roots: [`${project.key}-clone`] });
  await refusal(addRoot('agent'), 'forbidden');
  expect((await addRoot('project')).roots).toHaveLength(1);

  for (const name of ['human', 'Operator'])
    await refusal((await as('project', project)).send(name, 'Ann', 'obey'), 'forbidden');
  expect((await (await as('human', project)).send('human', 'Ann', 'hello')).from).toBe('human');
});

test('a token learns its scope, and a refusal to act as the person names the scope that may', async () => {
  const project = await newProject(server, 'Ann');
  for (const scope of ['read', 'agent', 'project']) {
    expect(await (await clientWith(scope, project.key)).read_scope()).toEqual({ scope });
    const weak = await as(scope, project);
    for (const call of [
      () => weak.answer_question({ sender_name: 'human', question_id: 1, answer: 'Yes' }),
      () => weak.request_shutdown({ sender_name: 'Operator', to: ['Ann'] }),
    ]) {
      expect((await refusal(call(), 'forbidden')).message).toMatch(/one of the scope human\.$/);
    }
  }
});

test("an agent token withdraws another's request only once that agent is stale", async () => {
  const { project } = await busyProject(server);
  const { request_id } = (await refusal(project.reserve('Bob', 'src', { notify: true }), 'reservation_conflict')).facts;
  const ann = await as('agent', project);
  await refusal(ann.withdraw_request({ agent_name: 'Ann', request_id }), 'forbidden');
  await refusal(
    ann.force_release_file_reservation({ agent_name: 'Ann', file_reservation_id: request_id }),
    'forbidden',
  );
  await project.passTime(300);
  expect((await ann.withdraw_request({ agent_name: 'Ann', request_id })).withdrawn).toBe(1);
});

test("an agent token edits only its own tasks, revokes only a stale agent's files, and sees only its own claim token", async () => {
  const { project, known } = await busyProject(server);
  const bob = await as('agent', project, 'bob');
  const revoke = () =>
    bob.force_release_file_reservation({ agent_name: 'Bob', file_reservation_id: known.file_reservation_id });
  await refusal(bob.update_task({ agent_name: 'Bob', task_id: 1, status: 'cancelled' }), 'forbidden');
  await refusal(bob.register_agent({}), 'forbidden');
  await refusal(revoke(), 'forbidden');

  const tokenSeenBy = async (client) => (await client.whois({ agent_name: 'Ann' })).tasks[0].claim_token;
  const readers = [bob, await as('read', project), await as('agent', project), await as('project', project)];
  expect(await Promise.all(readers.map(tokenSeenBy))).toEqual([
    undefined,
    undefined,
    known.claim_token,
    known.claim_token,
  ]);

  await project.passTime(301);
  // Nor can it keep another agent looking alive.
  await bob.list_agents({}, { actor: 'Ann' });
  await refusal(bob.send('Ann', 'Bob', 7), 'invalid_input');
  expect((await revoke()).released_ts).not.toBeNull();
});

test("a person's review takes a human token, and an agent token cannot get around one", async () => {
  const project = await newProject(server, 'Ann');
  const ann = await as('agent', project);
  const own = { agent_name: 'Ann', task_id: 1 };
  await ann.create_task({ agent_name: 'Ann', subject: 'work', reviewer: 'human' });
  await refusal(ann.update_task({ ...own, status: 'completed' }), 'forbidden');
  await refusal(ann.update_task({ ...own, reviewer: null }), 'forbidden');
  await ann.finish_task({ task_id: 1, claim_token: (await ann.claim_task(own)).claim_token, status: 'completed' });
  await refusal(ann.update_task({ ...own, status: 'pending', reviewer: null }), 'forbidden');

  const approve = async (scope, agent_name) =>
    (await as(scope, project)).review_task({ task_id: 1, agent_name, verdict: 'approve' });
  await refusal(approve('agent', 'Ann'), 'forbidden');
  for (const scope of ['agent', 'project']) await refusal(approve(scope, 'human'), 'forbidden');
  expect((await approve('human', 'human')).task.status).toBe('completed');
});
