import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, openInbox, PHONE, panesThatScrollSideways, seriousViolations, test, textsOf } from './browser.ts';

const server = useServer();

test('the report follows the work, keeps to a period or a thread, and is copied as Markdown', async () => {
  const team = await newProject(server, 'Ann');
  async function finish(subject, thread_id) {
    const { task } = await team.create_task({ agent_name: 'Ann', subject, thread_id });
    const { claim_token } = await team.claim_task({ agent_name: 'Ann' });
    await team.finish_task({ task_id: task.id, claim_token, status: 'completed' });
  }
  await finish('Yesterday');
  await team.passTime(13 * 3600);
  const page = await openInbox(server, team, 'report', {
    ...PHONE,
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const tasks = textsOf(page.locator('.report li > strong', { hasText: /^Task/ }));
  await page.getByText('0 tasks finished').waitFor();

  await finish('Mend src/__init__.py', 'epic');
  await page.getByText('Mend src/__init__.py').waitFor();
  await button(page, '1 day').click();
  await tasks.toEqual(['Task 1', 'Task 2']);
  await page.getByRole('combobox', { name: 'Thread' }).selectOption('epic');
  await tasks.toEqual(['Task 2']);

  await button(page, 'Copy as Markdown').click();
  await button(page, 'Copied').waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain('**Task 2** Mend `src/__init__.py`');
  expect([await seriousViolations(page), await panesThatScrollSideways(page)]).toEqual([[], []]);
});
