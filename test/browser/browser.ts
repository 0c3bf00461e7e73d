import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { test as anyTest, expect, onTestFinished } from 'vitest';
import which from 'which';
import { afterFile } from '../support/clean-up.ts';
import { reportMissingProgram } from '../support/missing.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
export const chromiumPath = NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
if (!chromiumPath)
  reportMissingProgram('No Chromium is on PATH, so the tests of the web inbox are SKIPPED. Install chromium.');

export const test = anyTest.skipIf(!chromiumPath);

let browser;

/** One browser serves all of a file's tests. */
function launchBrowser() {
  afterFile(async () => {
    const closing = browser;
    browser = undefined;
    await (await closing).close();
  });
  return chromium.launch({ executablePath: chromiumPath });
}

export const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };

/**
 * A tab with storage of its own, closed after the test. The test fails if the page threw, broke its
 * Content-Security-Policy, asked another origin for anything or named an actor.
 */
export async function openPage(url, options = {}) {
  browser ??= launchBrowser();
  const context = await (await browser).newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(`Asked for ${request.url()}`);
    if (request.headers()['agent-mail-actor']) faults.push(`Named an actor in ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const connection = (page, state) => page.locator('.connection', { hasText: state }).waitFor();

/** Opens a view of a project, and waits until it is live. */
export async function openInbox(server, project, path = 'threads', options = {}) {
  const { slug } = await project.read_project();
  const page = await openPage(`${server.url}/p/${slug}/${path}`, options);
  await connection(page, 'Live');
  return page;
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });

export const messageWith = (page, hasText) => page.locator('article.message', { hasText });

export async function addRecipient(page, name) {
  await page.getByRole('combobox', { name: 'Add a recipient' }).click();
  await page.getByRole('option', { name, exact: true }).click();
}

/** Polls the texts of whatever a locator finds. */
export const textsOf = (locator) => expect.poll(() => locator.allTextContents());

/** Polls the open project's count in the menu. The title's also has the projects of a file's other tests. */
export const needsYouCount = (page) => textsOf(page.locator('nav a[href$="needs-you"] .count'));

export async function seriousViolations(page) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })(); undefined`);
  await page.evaluate(() => Promise.allSettled(document.getAnimations().map(({ finished }) => finished)));
  const { violations, passes } = await page.evaluate(() => window.axe.run());
  expect(passes.length).toBeGreaterThan(10);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
}

export const panesThatScrollSideways = (page) =>
  page
    .locator('html, .page, .task, .message, .row, .card, .sidebar, .pane-header')
    .evaluateAll((all) => all.filter((pane) => pane.scrollWidth > pane.clientWidth + 1).map((pane) => pane.className));
