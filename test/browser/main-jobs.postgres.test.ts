// The inbox as a team runs it: the real command with `--auth`, on Postgres, behind nginx. Puppeteer drives this file,
// since Playwright needs a WebDriver BiDi command (emulation.setMediaFeaturesOverride) that Firefox ESR lacks.
import { launch } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { reportMissingProgram } from '../support/missing.ts';
import { nginxPath, startNginx } from '../support/nginx.ts';
import { newProject } from '../support/project.ts';
import { spawnServer } from '../support/server.ts';
import { chromiumPath } from './browser.ts';

const firefoxPath = ['firefox-esr', 'firefox'].map((name) => which.sync(name, { nothrow: true })).find(Boolean);
if (!firefoxPath) reportMissingProgram('No Firefox is on PATH, so the inbox is NOT TESTED in it. Install firefox-esr.');

/** With no name lookups Firefox cannot call home. The rest keep it from trying. */
const OFFLINE = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'app.update.disabledForTesting': true,
  'datareporting.policy.dataSubmissionEnabled': false,
  'toolkit.telemetry.enabled': false,
};

const BROWSERS = [
  {
    browser: 'chrome',
    executablePath: chromiumPath,
    args: ['--no-sandbox', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  },
  { browser: 'firefox', executablePath: firefoxPath, extraPrefsFirefox: OFFLINE },
];

let deployment;

async function deploy() {
  const env = { AGENT_MAIL_ADMIN_TOKEN: 'an-admin-token-that-is-long-enough-for-a-test' };
  const server = await spawnServer({ flags: ['--auth'], env });
  return { server, url: await startNginx(server.url) };
}

/** The test fails if the page threw or broke its Content-Security-Policy. */
async function openPage(options, url) {
  const browser = await launch({ ...options, defaultViewport: { width: 1280, height: 800 }, timeout: 90_000 });
  const faults = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  const page = await browser.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.text().startsWith('Violated') && faults.push(message.text()));
  await page.evaluateOnNewDocument(() =>
    addEventListener('securitypolicyviolation', (event) => console.error(`Violated ${event.violatedDirective}`)),
  );
  await page.goto(url);
  return page;
}

test.for(BROWSERS)(
  'in $browser, a person signs in, reads live, sends, answers, revokes and cancels',
  { timeout: 240_000 },
  async (options, { skip }) => {
    skip(!nginxPath || !options.executablePath);
    deployment ??= deploy();
    const { server, url } = await deployment;
    const project = await newProject(server, 'Ann');
    const thread_id = 'feat/pay';
    await project.send('Ann', 'human', '| Plan |\n| - |\n| Billing first |', { subject: 'The plan', thread_id });
    await project.reserve('Ann', 'src/**');
    await project.create_task({ agent_name: 'Ann', subject: 'Build it' });
    const { token } = await server.client.create_token({ scope: 'human', project_key: project.key });
    const page = await openPage(options, url);
    const find = (path, text) => page.locator(`xpath///${path}[contains(., "${text}")]`);

    await page.locator('[type=password]').fill(token);
    await find('button', 'Sign in').click();
    await find('a', 'The plan').click();
    await find('td', 'Billing first').wait();
    // The proxy must leave the thread's encoded slash as it is.
    await page.reload();
    await find('td', 'Billing first').wait();
    await find('*[@class="connection"]', 'Live').wait();
    await project.send('Ann', 'human', 'Just in', { thread_id });
    await find('article', 'Just in').wait();

    await find('a', 'New message').click();
    await page.locator('[role=combobox]').fill('Ann');
    await find('*[@role="option"]', 'Ann').click();
    await page.locator('textarea[aria-label=Message]').fill('Go on');
    await find('button', 'Send').click();
    await find('article', 'Go on').wait();

    await find('nav/a', 'Needs you').click();
    await project.ask_question({ sender_name: 'Ann', question: 'Which?', options: ['Postgres', 'SQLite'] });
    await find('button', 'Postgres').click();
    await find('article', 'You answered').wait();
    expect((await project.inbox('Ann')).map(({ body_md }) => body_md)).toEqual(['Postgres', 'Go on']);

    await find('nav/a', 'Files').click();
    await find('button', 'Revoke').click();
    await find('dialog//button', 'Revoke').click();
    await find('main', 'No files are held').wait();
    expect(await project.held()).toEqual([]);

    await find('nav/a', 'Tasks').click();
    await find('a', 'Build it').click();
    await find('button', 'Cancel task').click();
    await find('dialog//button', 'Cancel task').click();
    await find('*[@role="status"]', 'is cancelled.').wait();
    expect((await project.read_task({ task_id: 1 })).task.status).toBe('cancelled');
  },
);
