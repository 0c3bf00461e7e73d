import { AgentMailError, HUMAN } from '@agent-mail/protocol';
import { timings } from '../timings.ts';
import type { Team } from './team.ts';
import { API_SHAPE, FLAKY_TEST, OPTIONS, PLAN, QUESTION, WELCOME } from './texts.ts';
import { firstScan, SHARED_FILE } from './worktrees.ts';

const THREAD = 'checkout';
/** Tasks are numbered from 1 in each project, in the order of `seedProject`. */
const TASK = { api: 1, form: 2, tests: 3 };

/** What has happened before the person looks, so that no view is empty. */
export async function seedProject({ lead, backend, frontend, tester }: Team): Promise<void> {
  await lead.send({ to: [HUMAN], thread_id: 'welcome', subject: 'Welcome to the scripted demo', body_md: WELCOME });
  const tasks = [
    { subject: 'Add the discount API', assignee: backend.name, paths: ['src/api/discounts/**'] },
    { subject: 'Add a code field to the checkout form', assignee: frontend.name, paths: ['src/ui/checkout/**'] },
    {
      subject: 'Test discounts end to end',
      role: 'tester',
      paths: ['test/checkout/**'],
      depends_on: [TASK.api, TASK.form],
    },
  ];
  for (const task of tasks)
    await lead.call('create_task', { agent_name: lead.name, thread_id: 'checkout-tasks', ...task });
  await lead.send({
    to: ['all'],
    thread_id: THREAD,
    subject: 'Discount codes at checkout',
    body_md: PLAN,
    ack_required: true,
  });
  await lead.report({ state: 'in_progress', stage: 'reviewing' });
  await backend.start(TASK.api, 'writing the endpoint');
  await backend.reserve([SHARED_FILE], 'Apply discounts to the total');
  await frontend.start(TASK.form, 'building the form');
  await tester.reserve(['test/fixtures/**'], 'Reading the cart fixtures', { exclusive: false });
  await lead.reportCheckouts(firstScan());
}

/** The person may revoke, cancel or retire at any point. The step is then refused, and the script goes on. */
async function step(team: Team, narration: string, act: () => Promise<unknown>): Promise<boolean> {
  await team.pause(timings.demoStepMs);
  try {
    await act();
    console.log(narration);
    return true;
  } catch (error) {
    if (!(error instanceof AgentMailError) || error.status >= 500) throw error;
    console.log(`A step was refused (${error.code}) after a change in the inbox, and is skipped.`);
    return false;
  }
}

/** A task that its agent has lost would hold up the rest of the story, so the lead finishes it. */
async function takeOver(team: Team, task_id: number): Promise<void> {
  const { lead } = team;
  await step(team, `${lead.name} takes task ${task_id} over, and finishes it.`, async () => {
    await lead.call('update_task', { agent_name: lead.name, task_id, assignee: lead.name });
    await lead.start(task_id, `taking over task ${task_id}`);
    await lead.finish('Finished by the lead, after its agent had lost it.', { scripted: true });
  });
}

async function collide({ backend, frontend }: Team): Promise<void> {
  try {
    await frontend.reserve([SHARED_FILE], 'Show the discount line', { notify: true });
  } catch (error) {
    if (!(error instanceof AgentMailError) || error.code !== 'reservation_conflict') throw error;
    await frontend.report({ state: 'blocked', reason: `Needs ${SHARED_FILE}, which ${backend.name} holds` });
  }
}

export async function playScript(team: Team): Promise<void> {
  const { lead, backend, frontend, tester } = team;
  await step(team, `${tester.name} reports a flaky test.`, () =>
    tester.send({
      to: [backend.name],
      cc: [lead.name],
      thread_id: 'flaky-cart-test',
      subject: 'The cart total is off by a cent',
      body_md: FLAKY_TEST,
      importance: 'high',
    }),
  );
  await step(team, `${backend.name} shares the API.`, () =>
    backend.send({ to: [frontend.name], thread_id: THREAD, subject: 'The API is ready to call', body_md: API_SHAPE }),
  );
  await step(team, `${frontend.name} asks for ${SHARED_FILE}, which ${backend.name} reserved first.`, () =>
    collide(team),
  );
  const apiIsDone = await step(team, `${backend.name} has the answer, and finishes its task.`, async () => {
    await backend.report({ stage: 'waiting for a decision' });
    console.log(`${backend.name} has a question for you. Answer it under "Needs you".`);
    const answer = await backend.ask(QUESTION, OPTIONS, THREAD);
    const decision = `> ${answer.slice(0, 500).replaceAll('\n', '\n> ')}`;
    await backend.send({
      to: ['all'],
      thread_id: THREAD,
      subject: 'Decided',
      body_md: `The decision on stacking:\n\n${decision}`,
    });
    await backend.release('Totals now take a list of discounts');
    await backend.finish(`Codes are validated and applied.\n\n${decision}`, { scripted: true, files: [SHARED_FILE] });
  });
  if (!apiIsDone) await takeOver(team, TASK.api);
  await step(team, `${frontend.name} gets ${SHARED_FILE} and goes on.`, async () => {
    await frontend.report({ state: 'in_progress', stage: 'showing the discount line' });
    await frontend.reserve([SHARED_FILE], 'Show the discount line');
  });
  await team.pause(timings.demoStepMs);
  const formIsDone = await step(team, `${frontend.name} finishes its task.`, () =>
    frontend.finish('The form takes a code and shows the discount.', { scripted: true, files: [SHARED_FILE] }),
  );
  if (!formIsDone) await takeOver(team, TASK.form);
  const isTesting = await step(team, `${tester.name} claims the tests, which were waiting for both.`, () =>
    tester.start(TASK.tests, 'running the tests'),
  );
  if (isTesting) {
    await step(team, `${tester.name} finishes its task.`, () =>
      tester.finish('Discounts work end to end.', {
        scripted: true,
        checks: ['valid code', 'expired code', 'two codes'],
      }),
    );
  }
  await step(team, `${lead.name} sums up.`, async () => {
    await lead.send({
      to: [HUMAN],
      thread_id: THREAD,
      subject: 'That is the end of the script',
      body_md: '**Tasks** has the results, **Files** shows who held what, and **Branches** what is left to merge.',
    });
    await lead.report({ state: 'completed', stage: 'done' });
  });
  console.log('The script is over. The inbox stays open, and the agents still answer mail.');
}
