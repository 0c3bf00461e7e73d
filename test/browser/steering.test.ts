import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, openInbox, test, textsOf } from './browser.ts';

const server = useServer();
const confirm = (page, verb) => button(page.getByRole('dialog'), verb).click();

test('no option can be clicked over typed words, and a closed question follows its redaction', async () => {
  const project = await newProject(server, 'Ann');
  const { id } = await project.ask_question({ sender_name: 'Ann', question: 'Use sk-live?', options: ['Use sk-live'] });
  const page = await openInbox(server, project, 'needs-you');
  const words = page.getByRole('textbox', { name: 'Your answer' });
  await words.fill('Only after the backup');
  await expect.poll(() => button(page, 'Use sk-live').isDisabled()).toBe(true);
  await button(page, 'Answer').click();
  const closed = page.getByRole('article', { name: 'Ann: You answered' });
  await closed.waitFor();

  await project.redact_message({ message_id: id });

  await closed.getByText('[redacted]').first().waitFor();
  expect(await closed.textContent()).not.toContain('sk-live');
});

test('an answer in words puts a stopped agent back to work', async () => {
  const project = await newProject(server, 'Ann');
  const reason = `${'Some background. '.repeat(100)}Which region?`;
  await project.report_status({ agent_name: 'Ann', state: 'hil', reason });
  const page = await openInbox(server, project, 'needs-you');
  await page.locator('.attention', { hasText: 'Which region?' }).waitFor();

  await page.getByRole('textbox', { name: 'Your answer' }).fill('The nearest');
  await button(page, 'Answer').click();

  await page.locator('.team a', { hasText: 'In progress' }).waitFor();
  expect(await project.inbox('Ann')).toMatchObject([{ kind: 'answer', body_md: 'The nearest' }]);
});

test('a reply to an open question answers it, and a question to an agent cannot be answered', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.ask_question({
    sender_name: 'Bob',
    to: ['Ann'],
    question: 'Yours?',
    options: ['Mine'],
    thread_id: 't',
  });
  const { id } = await project.ask_question({ sender_name: 'Ann', question: 'Go on?', thread_id: 't' });
  const page = await openInbox(server, project, 'threads/t');
  await page.getByText('Options: Mine').waitFor();
  expect(await page.locator('.answer-form').count()).toBe(1);

  await page.keyboard.press('r');
  await page.keyboard.type('Yes');
  await page.keyboard.press('Control+Enter');

  await expect.poll(async () => (await project.read_message({ message_id: id })).question.status).toBe('answered');
});

test('a path shows its holder, and revoking happens only after a confirmation', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.reserve('Ann', 'src/**/*.ts', { reason: 'Renaming' });
  await project.reserve('Bob', 'docs/a.md');
  const page = await openInbox(server, project, 'files');
  await textsOf(page.locator('.lane .agent-name')).toEqual(['Ann', 'Bob']);

  await page.getByRole('searchbox').fill('src/auth/session.ts');
  await textsOf(page.locator('.verdict')).toEqual([expect.stringContaining('held by Ann')]);
  await button(page, 'Revoke src/**/*.ts').click();
  await confirm(page, 'Go back');
  expect(await project.held('Ann')).toEqual(['src/**/*.ts']);
  await button(page, 'Revoke src/**/*.ts').click();
  await page.getByLabel('Note to the agent').fill('Needed for the hotfix');
  await confirm(page, 'Revoke');

  await textsOf(page.locator('.verdict')).toEqual(['src/auth/session.ts is free to reserve.']);
  expect(await project.held()).toEqual(['docs/a.md']);
  expect((await project.inbox('Ann'))[0].body_md).toContain('Needed for the hotfix');
});

test('a refusal is shown in the dialog, and never as a success', async () => {
  const project = await newProject(server, 'Ann');
  await project.reserve('Ann', 'a.ts');
  const page = await openInbox(server, project, 'files');
  await button(page, 'Revoke a.ts').click();
  await project.release_file_reservations({ agent_name: 'Ann' });
  await page.getByText('No files are held').waitFor();

  await confirm(page, 'Revoke');

  await page
    .getByRole('dialog')
    .getByText(/Reservation \d+ ended/)
    .waitFor();
  expect(await page.getByText('Revoked.').count()).toBe(0);
});

test('an agent shows what it holds, and can be asked to shut down or be retired', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.reserve('Ann', 'src/a.ts');
  await project.report_status({ agent_name: 'Ann', state: 'blocked', reason: 'No network', stage: 'building' });
  const page = await openInbox(server, project, 'agents');
  const card = (name) => page.getByRole('article', { name });
  await textsOf(card('Ann')).toEqual([expect.stringMatching(/Blocked.*No network.*building.*src\/a\.ts/)]);

  await button(card('Bob'), 'Ask to shut down').click();
  await confirm(page, 'Ask to shut down');
  await button(card('Ann'), 'Retire').click();
  await confirm(page, 'Retire');

  await textsOf(page.locator('.agent h2')).toEqual(['Bob']);
  expect(await project.held()).toEqual([]);
  expect(await project.inbox('Bob')).toMatchObject([{ kind: 'shutdown', from: 'human' }]);
  await page.getByLabel('Show retired').check();
  await card('Ann').getByText('Retired').waitFor();
});

test('a task shows its whole result and evidence, and can be reopened and cancelled', async () => {
  const project = await newProject(server, 'Ann');
  await project.create_task({ agent_name: 'Ann', subject: 'Build' });
  await project.create_task({ agent_name: 'Ann', subject: 'Ship', depends_on: [1] });
  const { claim_token } = await project.claim_task({ agent_name: 'Ann' });
  const result = `${'Went well. '.repeat(500)}The end.`;
  await project.finish_task({ task_id: 1, claim_token, status: 'completed', result, evidence: { commit: 'abc123' } });
  const page = await openInbox(server, project, 'tasks/2');

  await page.getByRole('article').getByRole('link', { name: '#1 Build' }).click();
  await page.getByRole('region', { name: 'Result' }).getByText('The end.').waitFor();
  await page.getByRole('region', { name: 'Evidence' }).getByText('abc123').waitFor();
  await button(page, 'Reopen').click();
  await confirm(page, 'Reopen task');
  await page.getByText('Waits for task 1 (pending)').first().waitFor();
  await button(page, 'Cancel task').first().click();
  await confirm(page, 'Cancel task');

  await textsOf(page.locator('.group-heading')).toEqual(['Pending 1', 'Cancelled 1']);
});
