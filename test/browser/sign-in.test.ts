import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { post, toolCall } from '../mcp/bare-http.ts';
import { inProject } from '../support/project.ts';
import { checkedClient, useServer } from '../support/server.ts';
import { button, connection, messageWith, openPage, seriousViolations, test } from './browser.ts';

const adminToken = 'an-admin-token-that-is-long-enough-for-a-test';
const server = useServer({ auth: true, adminToken });

async function projectWithToken(key, scope) {
  const admin = checkedClient(server.url, { token: adminToken });
  await admin.ensure_project({ human_key: key });
  const project = inProject({ ...server, client: admin }, key);
  await project.register_agent({ name: 'Ann' });
  await project.send('Ann', 'human', 'Members only', { thread_id: 't' });
  const { id, token } = await admin.create_token({ scope, project_key: key });
  return { project, token, revoke: () => admin.revoke_token({ id }) };
}

async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await button(page, 'Sign in').click();
}

test('with no project yet, the front page gives a command whose header lets an agent in', async () => {
  const page = await openPage(server.url);
  await signIn(page, adminToken);
  await page.getByText('First export your token as AGENT_MAIL_TOKEN').waitFor();
  const command = await page.locator('.command code').first().textContent();

  const env = { AGENT_MAIL_TOKEN: adminToken };
  const words = execFileSync('/bin/sh', ['-c', `claude() { printf '%s\\n' "$@"; }; ${command}`], {
    env,
    encoding: 'utf8',
  });

  const [url, , header] = words.split('\n').slice(5);
  const headers = Object.fromEntries([header.split(': ')]);
  const response = await post(url, toolCall('register_agent', { project_key: 'new', name: 'Ann' }), { headers });
  expect((await response.json()).result.structuredContent).toMatchObject({ name: 'Ann' });
  await page.getByText('No mail yet').waitFor();
});

test('signing in opens the page that was asked for, live, signing out forgets the token, and the next opens its own project', async () => {
  const { project, token } = await projectWithToken('first', 'human');
  const page = await openPage(`${server.url}/p/first/threads/t`);
  const addresses = [];
  page.on('request', (request) => addresses.push(request.url()));
  page.on('websocket', (socket) => addresses.push(socket.url()));

  for (const wrong of ['wrong', 'wrøng “token”']) {
    await signIn(page, wrong);
    await page.getByRole('alert').getByText('does not accept').waitFor();
  }
  expect(await seriousViolations(page)).toEqual([]);
  await signIn(page, ` Bearer ${token} `);
  await connection(page, 'Live');
  await project.send('Ann', 'human', 'Just in', { thread_id: 't' });
  await messageWith(page, 'Just in').waitFor();
  await page.reload();
  await button(page, 'Sign out').click();

  await button(page, 'Sign in').waitFor();
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(token);
  expect(addresses.some((address) => address.startsWith('ws:'))).toBe(true);
  expect(addresses.join()).not.toContain(token);

  await signIn(page, (await projectWithToken('next', 'human')).token);
  await page.waitForURL('**/p/next/threads');
  await connection(page, 'Live');
});

test('a revoked token leads to the sign-in screen, and the draft is there afterwards', async () => {
  const { token, revoke } = await projectWithToken('second', 'human');
  const page = await openPage(`${server.url}/p/second/compose`);
  await signIn(page, token);
  await page.getByRole('textbox', { name: 'Message' }).fill('Unfinished');

  await revoke();
  await page.getByText('Your token no longer works').waitFor();
  await signIn(page, adminToken);

  expect(await page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('Unfinished');
});

test('a token that may only read is told so, and has no live button that writes', async () => {
  await projectWithToken('other', 'read');
  const { project, token } = await projectWithToken('third', 'read');
  await project.register_agent({ name: 'Bob' });
  await project.ask_question({ sender_name: 'Ann', question: 'Ship?', options: ['Yes'], thread_id: 't' });
  await project.create_task({ agent_name: 'Ann', subject: 'Build' });
  await project.reserve('Ann', 'a.ts');
  await project.reserve('Bob', 'a.ts', { notify: true }).catch(() => {});
  const page = await openPage(server.url);
  await signIn(page, token);
  await page.getByRole('note').getByText('scope human').waitFor();

  for (const [view, names] of Object.entries({
    'threads/t': ['Yes', 'Reply to Ann'],
    'needs-you': ['Yes', 'Mark all as read'],
    agents: ['Retire', 'Ask to shut down', 'Ask all to shut down'],
    files: ['Revoke a.ts'],
    waits: [/^Withdraw/],
    'tasks/1': ['Cancel task'],
  })) {
    await page.goto(`${server.url}/p/third/${view}`);
    await page.getByRole('note').waitFor();
    for (const name of names) {
      await button(page, name).first().waitFor();
      expect(await button(page, name).and(page.locator(':enabled')).count(), `${name} in ${view}`).toBe(0);
    }
    expect(await page.locator('textarea:enabled, a[href*="/compose"]').count()).toBe(0);
  }
  await page.goto(`${server.url}/p/other/threads/t`);
  await page.getByText('This project cannot be opened').waitFor();
});
