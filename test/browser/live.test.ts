import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { BIN, cleanEnv } from '../support/processes.ts';
import { newProject, refusal } from '../support/project.ts';
import { startServer, useServer } from '../support/server.ts';
import { button, connection, messageWith, openInbox, openPage, test, textsOf } from './browser.ts';

const server = useServer();

async function sendMany(project, count, threadOf) {
  for (let n = 1; n <= count; n += 1) await project.send('Ann', 'Bob', `Number ${n}.`, { thread_id: threadOf(n) });
}

/** Where an element is once it has stopped moving. */
async function restingPlace(locator) {
  await locator.click({ trial: true });
  return locator.boundingBox();
}

/** Turns the wheel over a list until it shows this. */
async function scrollUntil(page, list, pixels, wanted) {
  await list.hover();
  await expect
    .poll(async () => {
      await page.mouse.wheel(0, pixels);
      return wanted.count();
    })
    .toBe(1);
}

test('an empty server shows how to connect, and opens the first project by itself', async () => {
  const empty = await startServer();
  const page = await openPage(empty.url);
  await page.getByText(`claude mcp add --transport http agent-mail "${empty.url}/mcp?results=brief"`).waitFor();

  await newProject(empty, 'Ann');

  await page.getByText('No mail yet').waitFor();
});

test('a view is fetched when it is opened, and one that cannot be says so and leaves the rest working', async () => {
  const page = await openInbox(server, await newProject(server));
  const open = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
  await page.route('**/assets/waits-view-*', (route) => route.abort(), { times: 1 });

  await open('Waits');
  await page.getByText('This view could not be loaded').waitFor();
  await open('Agents');
  await page.getByText('No agents are at work').waitFor();
  await open('Waits');
  await page.reload();

  await page.getByRole('heading', { name: 'Waits', exact: true }).waitFor();
});

test('the command on each empty screen fills that screen', async () => {
  const project = await newProject(server);
  const page = await openInbox(server, project);
  const asAgentMail = `agent-mail() { "${process.execPath}" "${BIN}" "$@"; }`;
  const filled = { Agents: '.agent', Threads: '.row', 'Needs you': '.option', Files: '.bar', Tasks: '.group-heading' };

  for (const [name, row] of Object.entries(filled)) {
    await page.getByRole('navigation').getByRole('link', { name }).click();
    const command = await page.locator('.command code').textContent();
    await promisify(execFile)('bash', ['-c', `${asAgentMail}; ${command}`], { env: cleanEnv() });
    await page.locator(row).first().waitFor();
  }
});

test('an arrival shows at once, and moves neither the text being read nor the draft', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cat');
  await sendMany(project, 20, () => 't');
  const page = await openInbox(server, project, 'threads/t');
  await button(page, 'Reply to Ann').last().click();
  await page.keyboard.type('Half a');
  const reading = messageWith(page, 'Number 18.');
  const before = await restingPlace(reading);

  await project.send('Cat', 'Bob', `News\n\n${'More.\n\n'.repeat(20)}`, { thread_id: 't' });
  await project.send('Cat', 'Bob', 'Elsewhere');

  await textsOf(page.locator('.row .subject')).toEqual(['Elsewhere', 'Number 1.']);
  await button(page, '1 newer message').waitFor();
  expect(await reading.boundingBox()).toEqual(before);
  await page.keyboard.type(' thought');
  await page.reload();
  expect(await page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('Half a thought');
  await textsOf(page.locator('.recipients .chip')).toEqual(['Ann']);
});

test('a scrolled list of threads pages on, and keeps its rows in place when mail comes', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await sendMany(project, 120, (n) => `t${n}`);
  const page = await openInbox(server, project);
  const oldest = page.locator('.row', { hasText: 'Number 1.' });
  await scrollUntil(page, page.locator('.rows'), 3000, oldest);
  const before = await restingPlace(oldest);
  expect(await page.locator('.row').count()).toBeLessThan(40);

  await project.send('Bob', 'Ann', 'Bump', { thread_id: 't1' });
  await project.send('Bob', 'Ann', 'Fresh');

  await button(page, '2 new').waitFor();
  expect(await oldest.boundingBox()).toEqual(before);
  await button(page, '2 new').click();
  await expect
    .poll(async () => (await page.locator('.row .subject').allTextContents()).slice(0, 3))
    .toEqual(['Fresh', 'Number 1.', 'Number 120.']);
});

test('a long thread opens at its end, scrolls to both ends, and draws only what is near', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await sendMany(project, 170, () => 't');
  const page = await openInbox(server, project, 'threads/t');
  const list = page.locator('.messages');
  await messageWith(page, 'Number 170.').waitFor();
  await textsOf(page.locator('.pane-header h2')).toEqual(['Number 1.']);

  await scrollUntil(page, list, -4000, messageWith(page, 'Number 1.'));
  expect(await page.locator('.message').count()).toBeLessThan(40);
  await messageWith(page, 'Number 1.').locator('.permalink').click();
  await button(page, 'Go to the end').waitFor();
  await scrollUntil(page, list, 4000, messageWith(page, 'Number 170.'));
});

test('after a restart of the server the page catches up, and a reply that failed can be sent', async () => {
  const first = await startServer();
  const project = await newProject(first, 'Ann', 'Bob');
  await project.send('Ann', 'Bob', 'Before', { thread_id: 't' });
  const page = await openInbox(first, project, 'threads/t');
  await button(page, 'Reply to Ann').last().click();
  await page.keyboard.type('Written while away');

  await first.stop();
  await page.getByText('Disconnected').waitFor();
  await button(page, 'Send').click();
  await page.getByRole('alert').getByText('The server does not answer').waitFor();
  const elsewhere = await startServer({ storage: first.storage });
  await elsewhere.client.send_message({
    project_key: project.key,
    sender_name: 'Bob',
    body_md: 'Missed',
    thread_id: 't',
  });
  await elsewhere.stop();
  await startServer({ storage: first.storage, port: Number(new URL(first.url).port) });

  await connection(page, 'Live');
  await messageWith(page, 'Missed').waitFor();
  await button(page, 'Send').click();
  await textsOf(page.locator('.message .markdown')).toEqual(['Before', 'Missed', 'Written while away']);
  expect(await page.getByText('Disconnected').count()).toBe(0);
});

test('a redacted message leaves the open thread and the search results, however far down', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const { id } = await project.send('Ann', 'Bob', 'A secret', { thread_id: 't' });
  await sendMany(project, 60, () => 't');
  const page = await openInbox(server, project, `threads/t?m=${id}&q=from:Ann`);
  await scrollUntil(page, page.locator('.rows'), 3000, page.locator('.row', { hasText: 'A secret' }));

  await project.redact_message({ message_id: id });

  await page.locator('.row', { hasText: '[redacted]' }).waitFor();
  await expect.poll(() => page.getByText('A secret').count()).toBe(0);
});

test('a page that missed a prune starts again from the present, and says when the project is deleted', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.send('Ann', 'Bob', 'Old');
  const page = await openInbox(server, project);
  const sockets = [];
  // The first stream carries nothing, so the page's cursor falls behind.
  await page.routeWebSocket(/stream/, (socket) => sockets.push(socket) > 1 && socket.connectToServer());
  await page.reload();
  await connection(page, 'Live');
  const subjects = page.locator('.row .subject');
  await textsOf(subjects).toEqual(['Old']);
  const { cursor } = await project.project_status();
  await project.send('Ann', 'Bob', 'Missed');
  const kept = await project.send('Ann', 'Bob', 'Kept');
  await project.prune_history({ before: kept.created_ts });
  await refusal(project.read_events({ after: cursor }), 'cursor_expired');

  await sockets[0].close();

  await expect.poll(() => sockets.length).toBe(2);
  await project.send('Ann', 'Bob', 'New');
  await textsOf(subjects).toEqual(['New', 'Kept']);
  await project.delete_project({ confirm: (await project.read_project()).slug });
  await page.getByText('This project cannot be opened').waitFor();
});
