// @module-tag slow
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { launch } from './support/processes.ts';
import { inProject } from './support/project.ts';
import { checkedClient, scratchFolder } from './support/server.ts';
import { timingsEnv } from './support/timings.ts';

async function startDemo() {
  const temporary = scratchFolder();
  // The demo must never touch the database that the environment names.
  const env = { TMPDIR: temporary, AGENT_MAIL_DATABASE_URL: 'not a database' };
  const demo = launch(['demo'], { env: { ...env, ...timingsEnv({ demoStepMs: 10 }) } });
  onTestFinished(() => demo.stop('SIGKILL'));
  const [, url, slug] = await demo.printed(/Inbox +(http\S+)\/p\/([^/]+)/);
  const project = inProject({ url, client: checkedClient(url) }, slug);
  return { demo, project, temporary };
}

test('the scripted team collides, asks the person, goes on with the answer, and leaves nothing behind', async () => {
  const { demo, project, temporary } = await startDemo();
  const status = () => project.project_status();
  expect(readdirSync(temporary)).toHaveLength(1);

  await expect
    .poll(async () => (await status()).attention.map(({ kind }) => kind))
    .toEqual(['merge_conflict', 'blocked', 'question']);
  const { agents, attention } = await status();
  expect(new Set(agents.map(({ program }) => program))).toEqual(new Set(['scripted demo']));
  expect(await project.events({ types: ['reservation.awaited'] })).toHaveLength(1);

  const { checkouts, conflicts } = await project.list_checkouts();
  expect(Object.fromEntries(checkouts.map(({ branch, agents }) => [branch, agents]))).toEqual({
    main: ['AmberPeak'],
    'discount-api': ['BlueLake'],
    'checkout-form': ['GreenFern'],
    'e2e-tests': ['RedCliff'],
  });
  expect(conflicts).toMatchObject([{ branches: ['checkout-form', 'discount-api'], paths: ['src/cart/types.ts'] }]);

  // A change that the script does not expect must not end it.
  await project.update_task({ agent_name: 'human', task_id: 3, status: 'cancelled' });

  const [, , { question_id }] = attention;
  await project.answer_question({ sender_name: 'human', question_id, answer: 'Three at most' });
  await expect.poll(async () => (await project.read_task({ task_id: 1 })).task.result).toContain('Three at most');

  await demo.printed(/The script is over/);
  expect((await status()).task_counts).toMatchObject({ completed: 2, cancelled: 1 });
  expect((await status()).unmerged_tasks.map(({ branch }) => branch).sort()).toEqual(['checkout-form', 'discount-api']);

  expect(await demo.stop('SIGINT')).toMatchObject({ code: 0 });
  expect(readdirSync(temporary)).toEqual([]);
});

test('the story goes on when the agent that asks is shut down', async () => {
  const { demo, project } = await startDemo();
  await expect.poll(async () => (await project.whois({ agent_name: 'BlueLake' })).open_questions).toHaveLength(1);

  await project.request_shutdown({ sender_name: 'human', to: ['BlueLake'] });

  await demo.printed(/The script is over/);
  expect((await project.list_tasks()).items).toMatchObject(
    ['AmberPeak', 'GreenFern', 'RedCliff'].map((owner) => ({ owner, status: 'completed' })),
  );
  expect(await demo.stop('SIGINT')).toMatchObject({ code: 0 });
});
