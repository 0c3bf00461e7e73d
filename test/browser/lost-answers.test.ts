// A write reaches the server and its answer does not come back. Trying again must not double it, and doing it anew must.
import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, connection, messageWith, openInbox, test } from './browser.ts';

const server = useServer();

async function clickAndLoseAnswer(page, target) {
  await page.route('**/v1/**', async (route) => {
    if (!route.request().headers()['idempotency-key'] || route.request().url().includes('receipts'))
      return route.continue();
    await route.fetch();
    await route.abort();
  });
  await target.click();
  await page.getByRole('alert').waitFor();
  await page.unrouteAll({ behavior: 'wait' });
}

async function composeAndLoseAnswer() {
  const project = await newProject(server, 'Ann');
  const page = await openInbox(server, project, 'compose?to=Ann');
  await page.getByRole('textbox', { name: 'Message' }).fill('Go on');
  await clickAndLoseAnswer(page, button(page, 'Send'));
  return { project, page };
}

test.each([false, true])('a message that is sent again arrives once (after a reload: %s)', async (reloads) => {
  const { project, page } = await composeAndLoseAnswer();
  if (reloads) await page.reload().then(() => connection(page, 'Live'));
  await button(page, 'Send').click();
  await messageWith(page, 'Go on').waitFor();
  expect(await project.inbox('Ann')).toHaveLength(1);
});

test('the same words, written anew after a discard, are a second message', async () => {
  const { project, page } = await composeAndLoseAnswer();
  await button(page, 'Discard').click();
  await page.getByRole('textbox', { name: 'Message' }).fill('Go on');
  await button(page, 'Send').click();
  await messageWith(page, 'Go on').waitFor();
  expect(await project.inbox('Ann')).toHaveLength(2);
});

test('an answer that is sent again stays one answer, though its question has closed', async () => {
  const project = await newProject(server, 'Ann');
  await project.ask_question({ sender_name: 'Ann', question: 'Go on?', thread_id: 't' });
  const page = await openInbox(server, project, 'threads/t');
  await page.locator('.start-reply').click();
  await page.keyboard.type('Ship it');
  const submit = page.locator('.reply-box [type=submit]');
  await clickAndLoseAnswer(page, submit);
  await page.getByText('Answered', { exact: true }).waitFor();

  await submit.click();

  await page.locator('.start-reply').waitFor();
  expect(await project.inbox('Ann')).toMatchObject([{ kind: 'answer', body_md: 'Ship it' }]);
});

test('the same action in a new dialog is done anew', async () => {
  const project = await newProject(server, 'Ann');
  const task_id = (await project.create_task({ agent_name: 'Ann', subject: 'Write it' })).task.id;
  const page = await openInbox(server, project, `tasks/${task_id}`);
  const inDialog = (name) => button(page.getByRole('dialog'), name);
  await button(page, 'Cancel task').click();
  await clickAndLoseAnswer(page, inDialog('Cancel task'));
  await inDialog('Go back').click();
  await button(page, 'Reopen').waitFor();
  await project.update_task({ agent_name: 'Ann', task_id, status: 'pending' });

  await button(page, 'Cancel task').click();
  await inDialog('Cancel task').click();

  await page.getByText(`Task ${task_id} is cancelled.`).waitFor();
  expect((await project.list_tasks()).items).toMatchObject([{ status: 'cancelled' }]);
});
