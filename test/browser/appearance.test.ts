import { beforeAll, expect } from 'vitest';
import { useServer } from '../support/server.ts';
import { button, openInbox, openPage, PHONE, panesThatScrollSideways, seriousViolations, test } from './browser.ts';
import { busyProject } from './busy-project.ts';

const server = useServer();
let project;
beforeAll(async () => {
  project = await busyProject(server);
});

/** Each view, with something that shows once it has loaded. */
const VIEWS = {
  'threads?q=retry': '.snippet',
  'threads/feat%2Fbilling': '.markdown table',
  'needs-you': '.row',
  agents: '.agent',
  files: '.bar',
  branches: '.finding',
  'tasks/1': '.evidence',
  'tasks/3?edit=1': '.dependencies li',
  'tasks?show=graph': '.task-box',
  report: '.report li',
  compose: 'textarea',
};

test.for([
  ['light, on a desktop', { colorScheme: 'light' }],
  ['dark, on a phone', { colorScheme: 'dark', ...PHONE }],
])(
  '%s: every view fits, with the longest names, and axe finds no serious violation',
  { timeout: 180_000 },
  async ([, options]) => {
    const page = await openInbox(server, project, 'threads', options);
    const base = page.url().replace(/threads$/, '');
    for (const [view, loaded] of Object.entries(VIEWS)) {
      await page.goto(base + view);
      await page.locator(loaded).first().waitFor();
      const found = [...(await seriousViolations(page)), ...(await panesThatScrollSideways(page))];
      expect({ view, found }).toEqual({ view, found: [] });
    }
  },
);

test('on a phone, every entry of the menu is whole and wide enough for a finger', async () => {
  const page = await openInbox(server, project, 'needs-you', PHONE);
  await page.locator('nav .conflicts').waitFor();

  const entries = await page.locator('nav a').evaluateAll((all) =>
    all.map((entry) => {
      const { width, right } = entry.getBoundingClientRect();
      return width >= 44 && right <= window.innerWidth && entry.scrollWidth <= entry.clientWidth;
    }),
  );

  expect(entries).toEqual(Array(8).fill(true));
});

test('the theme follows the system until it is switched, and the switch outlasts a reload', async () => {
  const page = await openInbox(server, project, 'threads', { colorScheme: 'dark' });
  const isDark = () =>
    page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128);
  expect(await isDark()).toBe(true);

  await button(page, 'Switch theme').click();
  await page.reload();

  await expect.poll(isDark).toBe(false);
});

test('an address that names no project says so, and leads to one that exists', async () => {
  const page = await openPage(`${server.url}/p/no-such-project/files`);
  await page.locator('.front-page').getByRole('alert').getByText('no-such-project').waitFor();

  await page.getByRole('link', { name: 'Open another project' }).click();

  await page.locator('.row').first().waitFor();
});
