import { expect } from 'vitest';
import { addWorktree, newRepository } from '../support/git.ts';
import { inProject, waitersReach } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { joinAs, mailFor, saying, testEachTransport } from './team.ts';

const server = useServer({ timings: { sweepMs: 50 } });

testEachTransport(
  'executors in worktrees get help and review, and a silent one is noticed, over %s',
  async (transport) => {
    const repository = newRepository();
    const [main, executor, silent] = await Promise.all([
      joinAs(server, transport, repository, 'main'),
      joinAs(server, transport, addWorktree(repository), 'executor-1'),
      joinAs(server, transport, addWorktree(repository), 'executor-2'),
    ]);
    const person = inProject(server, repository);
    await main('register_agent');
    for (const agent of [executor, silent]) {
      await agent('register_agent', { supervisor: 'main' });
      await agent('report_status', { state: 'in_progress' });
    }

    const supervising = main('fetch_inbox', { wait_seconds: 50 });
    await waitersReach(server, 1);
    await executor('report_status', { state: 'blocked', reason: 'The fixture is missing' });
    const [report] = await supervising;
    expect(report).toMatchObject(saying('executor-1 is blocked: The fixture is missing'));
    await main('reply_message', { message_id: report.id, body_md: 'It is in test/data.' });
    await mailFor(executor, { body_md: 'It is in test/data.' });
    expect((await executor('report_status', { state: 'in_progress' })).reason).toBeFalsy();

    for (const batch of [1, 2]) {
      await executor('report_status', { state: 'hil', reason: `Review batch ${batch}` });
      const waiting = executor('fetch_inbox', { wait_seconds: 50 });
      await waitersReach(server, 1);
      await person.passTime(3600);
      const question = (await person.project_status()).attention.find(({ kind }) => kind === 'hil');
      expect(question).toMatchObject({ agent_name: 'executor-1', detail: `Review batch ${batch}` });
      await person.answer_question({
        question_id: question.question_id,
        sender_name: 'human',
        answer: `Batch ${batch} is fine`,
      });
      expect(await waiting).toMatchObject([{ kind: 'answer', from: 'human', body_md: `Batch ${batch} is fine` }]);
      const { reason = null, liveness = 'active' } = await executor('report_status', { state: 'in_progress' });
      expect([reason, liveness]).toEqual([null, 'active']);
    }

    await mailFor(main, saying('executor-2 has gone stale'));
    await executor('send_message', { thread_id: 'proposed-rules', body_md: '- Run the linter before each batch' });
    await executor('report_status', { state: 'completed' });
    await mailFor(main, saying('executor-1 has completed'));
    expect((await main('project_status')).attention).toMatchObject([{ kind: 'stale', agent_name: 'executor-2' }]);

    const later = await joinAs(server, transport, addWorktree(repository), 'executor-3');
    expect(await later('read_thread', { thread_id: 'proposed-rules' })).toMatchObject([{ from: 'executor-1' }]);
  },
);
