import { expect } from 'vitest';
import { passTime, refusal, waitersReach } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { joinAs, mailFor, saying, testEachTransport } from './team.ts';

const server = useServer({ timings: { sweepMs: 50 } });

testEachTransport(
  'a team works through its task list, outlives a worker and shuts down, over %s',
  async (transport) => {
    const key = `alpha-${transport}`;
    const names = ['leader-fixed', 'worker-1', 'worker-2', 'worker-3'];
    const [leader, one, two, three] = await Promise.all(names.map((name) => joinAs(server, transport, key, name)));
    for (const [n, name] of names.entries())
      await leader('register_agent', { name, role: ['lead', 'coder', 'coder', 'tester'][n] });
    await leader('create_task', { subject: 'Schema', assignee: 'worker-1', paths: ['db/**'] });
    await leader('create_task', { subject: 'API', role: 'coder', paths: ['api/**'] });
    await leader('create_task', { subject: 'Tests', role: 'tester', depends_on: [1, 2] });

    for (const worker of [one, two, three]) await worker('send_message', { to: ['leader-fixed'], body_md: 'ACK' });
    const [assigned] = await one('fetch_inbox');
    expect(assigned).toMatchObject(saying('Task 1 (Schema) is ready'));
    expect(await one('mark_message_read', { message_id: assigned.id })).toMatchObject({ updated: 1 });

    const schema = await one('claim_task');
    const api = await two('claim_task', { lease_seconds: 600 });
    expect([schema.task.id, api.task.id, (await three('claim_task')).task]).toEqual([1, 2, null]);

    // Worker 1 sends heartbeats through its long work, and worker 2 dies.
    for (const turn_count of [1, 2, 3]) {
      await passTime(server, key, 400);
      expect((await one('report_status', { turn_count })).liveness ?? 'active').toBe('active');
      expect(await one('whois')).toMatchObject({ turn_count });
    }
    await mailFor(leader, saying('Task 2 (API) is pending again'));
    await one('finish_task', {
      task_id: 1,
      claim_token: schema.claim_token,
      status: 'completed',
      result: 'Two tables',
    });
    const lateCompletion = () =>
      two('finish_task', { task_id: 2, claim_token: api.claim_token, status: 'completed', result: 'late' });
    await refusal(lateCompletion(), 'lease_expired');

    const retry = await one('claim_task');
    expect(retry).toMatchObject({
      task: { id: 2, attempt: 2, owner: 'worker-1' },
      granted: [{ path_pattern: 'api/**', task_id: 2 }],
    });
    await refusal(lateCompletion(), 'claim_conflict');
    const waiting = three('claim_task', { wait_seconds: 50 });
    await one('finish_task', {
      task_id: 2,
      claim_token: retry.claim_token,
      status: 'completed',
      result: 'Five routes',
    });

    const tests = await waiting;
    expect(tests.dependencies.map(({ result }) => result)).toEqual(['Two tables', 'Five routes']);
    await three('finish_task', { task_id: 3, claim_token: tests.claim_token, status: 'pending' });
    const { claim_token } = await three('claim_task');
    await three('finish_task', { task_id: 3, claim_token, status: 'failed', error: 'Two tests are red' });
    const { task_counts, attention } = await leader('project_status');
    expect({ pending: 0, ...task_counts }).toMatchObject({ completed: 2, failed: 1, pending: 0 });
    expect(attention).toMatchObject([{ kind: 'task_failed', task_id: 3, agent_name: 'worker-3' }]);

    const request = await leader('request_shutdown', { reason: 'End of day' });
    await mailFor(one, { kind: 'shutdown' });
    expect(await one('acknowledge_shutdown')).toMatchObject({ liveness: 'retired' });
    await refusal(three('acknowledge_shutdown', { accepted: false }), 'invalid_input');
    const declined = await three('acknowledge_shutdown', { accept: false, reason: 'Fixing the tests' });
    expect(declined.liveness ?? 'active').toBe('active');
    await mailFor(leader, saying('worker-3 declined'));
    const { receipts } = await leader('read_message', { message_id: request.id });
    expect(receipts.map(({ agent_name, accepted, reason }) => [agent_name, accepted, reason ?? null])).toEqual([
      ['worker-1', true, null],
      ['worker-2', undefined, null],
      ['worker-3', false, 'Fixing the tests'],
    ]);
  },
);

testEachTransport(
  'an idle worker that has asked for work is woken by an unassigned task, over %s',
  async (transport) => {
    const key = `idle-${transport}`;
    const [lead, bob] = await Promise.all(['lead', 'bob'].map((name) => joinAs(server, transport, key, name)));
    await lead('register_agent');
    await bob('register_agent', { supervisor: 'lead' });
    await lead('create_task', { subject: 'Design', assignee: 'lead' });
    await lead('create_task', { subject: 'Build', depends_on: [1] });
    const { claim_token } = await lead('claim_task', { task_id: 1 });
    expect(await bob('claim_task')).toMatchObject({ task: null, why: { code: 'dependencies', task_ids: [1] } });
    await passTime(server, key, 600);

    const woken = mailFor(bob, saying('Task 2 (Build) is ready to claim'));
    await waitersReach(server, 1);
    await lead('finish_task', { task_id: 1, claim_token, status: 'completed' });
    await woken;
    expect((await bob('claim_task')).task.id).toBe(2);
  },
);
