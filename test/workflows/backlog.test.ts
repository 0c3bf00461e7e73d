import { expect, test } from 'vitest';
import { run } from '../support/processes.ts';
import { inProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { joinAs, mailFor, saying } from './team.ts';

const server = useServer({ timings: { sweepMs: 50 } });

const PLAN = `# Login

### Task 1: Schema
### Task 2: Route
Depends on: Task 1
### Task 3: Form
Depends on: Task 2
### Task 4: Docs
### Task 5: Audit
### Task 6: Hotfix
Priority: 0
`;

test('three workers drain an imported plan through a review that is sent back, and the report tells it', async () => {
  const key = 'backlog';
  const names = ['lead', 'Ann', 'Bob', 'Cy'];
  const [lead, ...workers] = await Promise.all(names.map((name) => joinAs(server, 'http-2026', key, name)));
  for (const agent of [lead, ...workers]) await agent('register_agent');
  const command = async (args, input) => {
    const { code, stdout, stderr } = await run([...args, '-p', key], { input, env: { AGENT_MAIL_URL: server.url } });
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    return stdout;
  };
  await command(['tasks', 'import', '-', '--thread', 'login', '--as', 'lead'], PLAN);
  await lead('update_task', { task_id: 2, reviewer: 'lead' });

  /** What the workers did, noted apart from the server. */
  const done = [];
  async function work(worker, { task, claim_token }) {
    const ending = task.subject.includes('Audit')
      ? { status: 'failed', error: 'No access to the logs' }
      : { status: 'completed', result: task.note ? `Mended: ${task.note}` : `Did ${task.subject}` };
    done.push({ id: task.id, agent_name: task.owner, outcome: ending.status, text: ending.result ?? ending.error });
    await worker('finish_task', { task_id: task.id, claim_token, ...ending });
  }
  async function drain() {
    for (;;) {
      const claims = await Promise.all(workers.map((worker) => worker('claim_task')));
      if (claims.every(({ task }) => task === null)) return claims.map(({ why }) => why.code);
      await Promise.all(claims.map((claim, n) => claim.task && work(workers[n], claim)));
    }
  }

  const first = await workers[0]('claim_task');
  expect(first.task.subject).toBe('Task 6: Hotfix');
  await work(workers[0], first);
  await drain();
  expect(done.map(({ id }) => id).sort()).toEqual([1, 2, 4, 5, 6]);

  await mailFor(lead, saying('review'));
  await lead('review_task', { task_id: 2, verdict: 'send_back', note: 'Check the password' });
  await drain();
  const [rejected, mended] = done.filter(({ id }) => id === 2);
  expect(mended).toMatchObject({ agent_name: rejected.agent_name, text: 'Mended: Check the password' });
  expect(done.some(({ id }) => id === 3)).toBe(false);
  await lead('review_task', { task_id: 2, verdict: 'approve' });
  expect(await drain()).toEqual(['all_done', 'all_done', 'all_done']);

  const report = JSON.parse(await command(['report', '--thread', 'login', '--json']));
  const told = report.tasks.flatMap(({ id, attempts }) =>
    attempts.map(({ agent_name, outcome, result, error }) => ({ id, agent_name, outcome, text: result ?? error })),
  );
  expect(told).toEqual(done.toSorted((a, b) => a.id - b.id));
  expect(report).toMatchObject({
    task_counts: { completed: 5, failed: 1, pending: 0, in_review: 0 },
    decisions: [
      { kind: 'sent_back', by: 'lead', task_id: 2, text: 'Check the password' },
      { kind: 'approved', by: 'lead', task_id: 2 },
    ],
    needs_you: [{ kind: 'task_failed', task_id: 5 }],
  });
  const { items } = await inProject(server, key).list_tasks({ thread_id: 'login' });
  expect(report.tasks.map((task) => [task.key, task.status])).toEqual(items.map((task) => [task.key, task.status]));

  const markdown = await command(['report']);
  expect(markdown).toContain('5 tasks finished and 1 failed');
  expect(markdown).toContain('lead sent back task 2 (Task 2: Route): Check the password');
  expect(markdown).toMatch(/## Failed\n\n.*Audit.*\n.* failed after .*: No access to the logs/);
});
