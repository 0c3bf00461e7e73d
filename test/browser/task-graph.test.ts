import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, openInbox, PHONE, panesThatScrollSideways, seriousViolations, test, textsOf } from './browser.ts';
import { createPlan, handIn } from './plans.ts';

const server = useServer();
const box = (page, hasText) => page.locator('.task-box', { hasText });
const some = (amount, entryOf) => Array.from({ length: amount }, (_, index) => entryOf(index));

test("a thread's graph loads when it is opened, names each state, follows the work and takes the keyboard", async () => {
  const project = await newProject(server, 'Ann');
  await createPlan(project, 'other', [['Elsewhere'], ['Unrelated']]);
  await createPlan(project, 'bd-7', [
    ['Schema', [1]],
    ['Reader', [3]],
    ['Writer', [3]],
    ['Release', [3, 4, 5]],
    ['Docs'],
  ]);
  const page = await openInbox(server, project, 'tasks/3');
  const isLoaded = () =>
    page.evaluate(() => performance.getEntriesByType('resource').some(({ name }) => name.includes('task-graph')));
  await page.getByRole('link', { name: 'Its graph' }).waitFor();
  expect(await isLoaded()).toBe(false);

  await page.getByRole('link', { name: 'Its graph' }).click();

  const states = textsOf(page.locator('.task-box .state'));
  await states.toEqual(['#1 Ready', '#3 Waiting', '#4 Waiting', '#5 Waiting', '#6 Waiting', '#7 Ready']);
  expect(await isLoaded()).toBe(true);
  await textsOf(page.locator('.task-box.outside .clamped')).toEqual(['Elsewhere']);
  const place = await box(page, 'Release').boundingBox();
  await handIn(project, 'Ann', 1);
  await project.claim_task({ agent_name: 'Ann', task_id: 3 });
  await box(page, /In progress Schema Ann/).waitFor();
  expect(await box(page, 'Release').boundingBox()).toEqual(place);
  expect(await seriousViolations(page)).toEqual([]);

  await box(page, 'Elsewhere').focus();
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('article', { name: 'Task 5' }).waitFor();
  await box(page, 'Docs').click();
  await page.getByRole('article', { name: 'Task 7' }).waitFor();
});

test('a hundred tasks open at a size that can be read, and zoom out to fit a phone; past the limit a message says so', async () => {
  const project = await newProject(server);
  const named = (key, depends_on_keys) => ({ subject: key, key, depends_on_keys, thread_id: 'big' });
  const tasks = [
    named('Start'),
    ...some(50, (n) => named(`Port${n}`, ['Start'])),
    named(
      'Step0',
      some(50, (n) => `Port${n}`),
    ),
    ...some(18, (n) => named(`Step${n + 1}`, [`Step${n}`])),
    ...some(30, (n) => named(`Chore${n}`)),
  ];
  await project.create_tasks({ agent_name: 'human', tasks });
  const page = await openInbox(server, project, 'tasks?thread=big&show=graph', { colorScheme: 'dark', ...PHONE });
  await expect.poll(() => page.locator('.task-box').count()).toBe(100);
  const start = await box(page, 'Start').boundingBox();
  expect(start.width).toBeGreaterThan(140);
  expect(start.x + start.width).toBeLessThan(PHONE.viewport.width);
  expect([...(await seriousViolations(page)), ...(await panesThatScrollSideways(page))]).toEqual([]);
  const overflow = () => page.locator('.scroller').evaluate((view) => view.scrollWidth - view.clientWidth);

  await button(page, 'Fit width').click();
  expect(await overflow()).toBe(0);
  await page.keyboard.press('+');
  expect(await overflow()).toBeGreaterThan(0);

  await project.create_tasks({
    agent_name: 'human',
    tasks: some(201, (n) => named(`More${n}`)),
  });
  await page.getByText('at most 300 tasks').waitFor();
});
