import { LIMITS } from '@agent-mail/protocol';
import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, openInbox, PHONE, panesThatScrollSideways, seriousViolations, test, textsOf } from './browser.ts';
import { createPlan, handIn } from './plans.ts';

const server = useServer();
const confirm = (page, verb) => button(page.getByRole('dialog'), verb).click();
const field = (page, name) => page.locator('.task-form').getByLabel(new RegExp(`^${name}`));
const taskOf = async (project, task_id) => (await project.read_task({ task_id })).task;
const flaws = async (page) => [...(await seriousViolations(page)), ...(await panesThatScrollSideways(page))];

test('a person creates a task with every field, through an undo, a reload and a refusal, and Enter alone creates none', async () => {
  const project = await newProject(server, 'Ann');
  await createPlan(project, 'bd-7', [['Design the schema', [], { key: 'bd-7.1' }]]);
  const page = await openInbox(server, project, 'tasks?thread=bd-7', { colorScheme: 'dark', ...PHONE });
  await button(page, 'New task').click();
  await field(page, 'Subject').fill('Write the migration');
  await page.keyboard.press('Enter');
  await field(page, 'Description').fill('Keep `old_rows`.');
  await field(page, 'Key').fill(' bd-7.1 ');
  await field(page, 'Priority').selectOption('0');
  await field(page, 'Assignee').selectOption('Ann');
  await field(page, 'Role').fill('backend');
  await field(page, 'Reviewer').selectOption('human');
  await field(page, 'Paths').fill('drizzle/**\n\n src/{a,b}.ts \n');
  await button(page, 'Discard').click();
  await button(page, 'Undo').click();
  await page.reload();
  await field(page, 'Depends on').fill('schema');
  await button(page, 'Create task').click();
  expect(await flaws(page)).toEqual([]);
  await field(page, 'Depends on').press('Enter');

  await button(page, 'Create task').click();
  await page.getByRole('alert').getByText('bd-7.1').waitFor();
  await field(page, 'Key').fill('bd-7.2');
  await button(page, 'Create task').click();

  await page.getByRole('article', { name: 'Task 2' }).waitFor();
  expect((await project.list_tasks()).items.slice(1)).toMatchObject([
    {
      subject: 'Write the migration',
      description: 'Keep `old_rows`.',
      key: 'bd-7.2',
      priority: 0,
      thread_id: 'bd-7',
      assignee: 'Ann',
      role: 'backend',
      reviewer: 'human',
      depends_on: [1],
      paths: ['drizzle/**', 'src/{a,b}.ts'],
    },
  ]);
});

test('an edit waits until the person has seen what changed, keeps that change, and can take a claimed task back', async () => {
  const project = await newProject(server, 'Ann');
  await createPlan(project, 't', [['Build', [], { description: 'Old', role: 'qa' }]]);
  const page = await openInbox(server, project, 'tasks/1');
  await button(page, 'Edit').click();
  await field(page, 'Paths').fill('src/**');
  await field(page, 'Role').fill('');
  await project.update_task({ agent_name: 'Ann', task_id: 1, description: 'New words', assignee: 'Ann' });
  await project.claim_task({ agent_name: 'Ann' });
  await page.reload();

  await button(page, 'Save').click();
  await textsOf(page.getByRole('alert')).toEqual([expect.stringMatching(/Nothing was done.*In progress.*New words/)]);
  await button(page, 'I have seen this').click();
  await button(page, 'Save').click();
  await page.getByRole('alert').getByText('Ann is working on this task').waitFor();
  expect(await taskOf(project, 1)).toMatchObject({ status: 'in_progress', paths: [] });
  await button(page, 'Take it back and save').click();

  await page.getByRole('article', { name: 'Task 1' }).waitFor();
  expect(await taskOf(project, 1)).toMatchObject({
    status: 'pending',
    description: 'New words',
    role: null,
    paths: ['src/**'],
  });
});

test('a Reopen dialog left open wipes no result, keeps its note and shows what came in', async () => {
  const project = await newProject(server, 'Ann');
  await createPlan(project, 't', [['Build']]);
  const { claim_token } = await project.claim_task({ agent_name: 'Ann' });
  const page = await openInbox(server, project, 'tasks/1');
  await button(page, 'Reopen').click();
  await page.getByLabel('Note for whoever').fill('Use the new API');
  await project.finish_task({
    task_id: 1,
    claim_token,
    status: 'completed',
    result: 'Built it',
    evidence: { tests: 42 },
  });

  await confirm(page, 'Reopen task');

  await textsOf(page.getByRole('alert')).toEqual([expect.stringMatching(/Nothing was done.*Completed.*Built it/)]);
  expect(await taskOf(project, 1)).toMatchObject({ status: 'completed', result: 'Built it' });
  expect(await flaws(page)).toEqual([]);

  await confirm(page, 'I have seen this');
  await confirm(page, 'Reopen task');
  const attempt = page.getByRole('article', { name: 'Attempt 1' });
  await attempt.getByText('Use the new API').waitFor();
  await attempt.getByText('What it handed in').click();
  await attempt.getByText('Built it').waitFor();
  await attempt.getByText('"tests": 42').waitFor();
});

test('a person sends work back under Needs you, and approves only the attempt that they have seen', async () => {
  const project = await newProject(server, 'Ann');
  await createPlan(project, 't', [
    ['Build', [], { reviewer: 'human' }],
    ['Ship', [1]],
  ]);
  const checkout = { clone: 'here', path: '/srv/worktrees/ann', head: 'a'.repeat(40), branch: 'feat/build' };
  await handIn(project, 'Ann', 1, { result: 'First try', evidence: { tests: 42 } }, { checkout });
  const page = await openInbox(server, project, 'needs-you');
  const card = page.getByRole('article', { name: 'Ann: Asks for review' });
  await card.getByRole('region', { name: 'Result' }).getByText('First try').waitFor();
  await card.getByRole('region', { name: 'Evidence' }).getByText('42').waitFor();
  await card.getByRole('region', { name: 'Branch' }).getByText('feat/build').waitFor();
  expect(await flaws(page)).toEqual([]);

  await button(card, 'Send back').click();
  await page.getByLabel('What should change').fill('Add a test');
  await confirm(page, 'Send back');
  await card.waitFor({ state: 'detached' });
  expect(await taskOf(project, 1)).toMatchObject({ status: 'pending', note: 'Add a test' });

  await handIn(project, 'Ann', 1, { result: 'Second try' });
  await card.getByRole('link', { name: 'Open task 1' }).click();
  await page.getByRole('article', { name: 'Attempt 2' }).getByText('In review').waitFor();
  await button(page, 'Approve').click();
  await project.review_task({ agent_name: 'human', task_id: 1, verdict: 'send_back', note: 'From another tab' });
  await handIn(project, 'Ann', 1, { result: 'Third try' });
  await confirm(page, 'Approve');
  await textsOf(page.getByRole('alert')).toEqual([expect.stringMatching(/Nothing was done.*Third try/)]);
  await confirm(page, 'I have seen this');
  await confirm(page, 'Approve');

  await textsOf(page.locator('.attempt .badge')).toEqual(['Approved', 'Sent back', 'Sent back']);
  expect(await taskOf(project, 2)).toMatchObject({ ready: true });
});

test('the tasks and reviews of a retired agent are reassigned from Needs you and from the task', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await createPlan(project, 't', [
    ['One', [], { assignee: 'Ann' }],
    ['Two', [], { reviewer: 'Ann' }],
    ['Three', [], { assignee: 'Ann' }],
  ]);
  await handIn(project, 'Bob', 2);
  await project.retire_agent({ agent_name: 'Ann' });
  const page = await openInbox(server, project, 'needs-you');
  const card = (hasText) => page.locator('.attention', { hasText });

  await button(card('One'), 'Reassign').click();
  await page.getByRole('dialog').getByLabel('Assignee').selectOption('Bob');
  await confirm(page, 'Reassign');
  await button(card('Two'), 'Reassign').click();
  await confirm(page, 'Reassign');
  await button(card('Two'), 'Approve').waitFor();
  await card('Three').getByRole('link').click();
  await page.locator('.task .verdict', { hasText: /Ann.*retired/ }).waitFor();
  await button(page, 'Reassign').click();
  await confirm(page, 'Reassign');

  await page.locator('.row', { hasText: 'Ready for anyone' }).waitFor();
  expect((await project.list_tasks()).items).toMatchObject([
    { assignee: 'Bob' },
    { reviewer: 'human' },
    { assignee: null },
  ]);
});

test('a pending task says what it waits for as reservations change, and an agent names the task that it holds', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await createPlan(project, 't', [
    ['Base', [], { paths: ['src/**'] }],
    ['After', [1]],
    ['Urgent', [], { assignee: 'Bob', priority: 0 }],
  ]);
  const page = await openInbox(server, project, 'tasks/2');
  const says = (...patterns) =>
    textsOf(page.locator('.row')).toEqual(patterns.map((one) => expect.stringMatching(one)));
  await says(/Urgent.*Waits for .*Bob/, /Base.*Ready for anyone/, /After.*Waits for .*1/);

  await project.reserve('Ann', 'src/a.ts');
  await says(/Urgent/, /Base.*Waits for .*Ann/, /After/);
  await page.locator('.task li', { hasText: /Base.*Files held.*Ann/ }).waitFor();
  await project.release_file_reservations({ agent_name: 'Ann' });
  await says(/Urgent/, /Base.*Ready for anyone/, /After/);

  await project.claim_task({ agent_name: 'Bob' });
  await page.locator('.team a', { hasText: 'On task 3' }).click();
  await page.getByRole('article', { name: 'Bob' }).getByRole('link', { name: 'Task 3: Urgent' }).waitFor();
});

test('tasks are found by key, by thread and by a word deep in their text, and opening one keeps the search', async () => {
  const project = await newProject(server);
  await createPlan(project, 'bd-7', [
    ['Login', [], { key: 'auth.1' }],
    ['Logout', [], { description: `${'Background. '.repeat(2000)}Mind the zebra.` }],
  ]);
  await createPlan(project, 'bd-70', [['Paint the zebra']]);
  const page = await openInbox(server, project, 'tasks');
  const subjects = textsOf(page.locator('.row .subject'));

  await page.getByRole('searchbox').fill('auth.1');
  await subjects.toEqual(['Login']);
  await page.getByRole('searchbox').fill('zebra');
  await subjects.toEqual(['Logout', 'Paint the zebra']);
  await page.getByLabel('Tasks of the thread').selectOption('bd-7');
  await page.getByRole('link', { name: 'Logout' }).click();

  await page.getByRole('article', { name: 'Task 2' }).waitFor();
  await subjects.toEqual(['Logout']);
});

test('attempts that do not fit in one answer are shown on request', async () => {
  const project = await newProject(server, 'Ann');
  await createPlan(project, 't', [['Build', [], { max_attempts: 1000 }]]);
  for (let round = 0; round <= LIMITS.attempts; round++) await handIn(project, 'Ann', 1, { status: 'pending' });
  const page = await openInbox(server, project, 'tasks/1');

  await button(page, 'Show 1 earlier attempt').click();

  await page.getByRole('article', { name: 'Attempt 1', exact: true }).getByText('Given back').waitFor();
  expect(await page.locator('.attempt').count()).toBe(LIMITS.attempts + 1);
});
