import { expect } from 'vitest';
import { passTime, refusal, waitersReach } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { isBrief, joinAs, mailFor, saying, testEachTransport } from './team.ts';

const server = useServer({ timings: { sweepMs: 50 } });
const PROMPT = 'Is the cache safe?\n\n  Check `evict()` "twice".\n';
const EVIDENCE = { range: 'abc..def', files_changed: ['cache.ts'], checks: { passed: 12, failed: 0 } };

testEachTransport('a lead gets every finding when one verifier fails and one hangs, over %s', async (transport) => {
  const key = `verify-${transport}`;
  const names = ['lead', 'thorough', 'failing', 'hung'];
  const [lead, ...workers] = await Promise.all(names.map((name) => joinAs(server, transport, key, name)));
  const [thorough, failing] = workers;
  await lead('register_agent');
  for (const [n, assignee] of names.slice(1).entries()) {
    await workers[n]('register_agent', { supervisor: 'lead', model: `model-${n}` });
    await lead('create_task', {
      subject: `Verify as ${assignee}`,
      description: PROMPT,
      assignee,
      pinned: true,
      max_attempts: 1,
    });
  }
  await lead('create_task', { subject: 'Reconcile', assignee: 'lead', depends_on: [1, 2, 3], ready_when: 'finished' });
  await refusal(lead('claim_task', { task_id: 4 }), 'task_blocked');

  const claims = await Promise.all(workers.map((worker) => worker('claim_task')));
  expect(claims.map(({ task }) => [task.id, task.description])).toEqual([1, 2, 3].map((id) => [id, PROMPT]));
  for (const worker of workers) await worker('report_status', { state: 'in_progress', stage: 'started' });
  await passTime(server, key, 200);
  await thorough('report_status', { stage: 'analysis-start' });
  await thorough('report_status', { error_type: 'tool-failure', error: 'grep timed out' });
  await failing('finish_task', {
    task_id: 2,
    claim_token: claims[1].claim_token,
    status: 'failed',
    error: 'No access to the model',
  });
  await failing('report_status', { state: 'failed' });
  await passTime(server, key, 200);
  await mailFor(lead, saying('hung has gone stale'));

  const finding = {
    task_id: 1,
    claim_token: claims[0].claim_token,
    status: 'completed',
    result: 'Safe',
    evidence: EVIDENCE,
  };
  await thorough('finish_task', finding);
  await thorough('finish_task', finding);
  await refusal(thorough('finish_task', { ...finding, result: 'Unsafe' }), 'already_finished');

  const waiting = lead('claim_task', { task_id: 4, wait_seconds: 50 });
  await waitersReach(server, 1);
  await passTime(server, key, 500);
  expect((await waiting).dependencies).toMatchObject([
    { status: 'completed', result: 'Safe', evidence: EVIDENCE },
    { status: 'failed', error: 'No access to the model' },
    { status: 'failed', error: expect.stringContaining('lease expired') },
  ]);

  const audit = await lead('whois', { agent_name: 'thorough' });
  expect(audit.progress).toMatchObject([
    { stage: 'started', task_id: 1 },
    { stage: 'analysis-start' },
    { error_type: 'tool-failure', error: 'grep timed out' },
  ]);
  const [first, second] = audit.progress.map(({ ts }) => Date.parse(ts) / 1000);
  // The brief form has whole seconds.
  expect(Math.abs(audit.longest_gap_seconds - (second - first))).toBeLessThan(isBrief(transport) ? 2 : 0.005);
  expect(audit.longest_gap_seconds).toBeGreaterThanOrEqual(200);
});
