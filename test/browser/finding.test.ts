// Finding one's place in long threads and long messages.
import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, messageWith, openInbox, test, textsOf } from './browser.ts';

const server = useServer();

async function sendNumbers(project, first, last) {
  for (let n = first; n <= last; n += 1) await project.send('Ann', 'Bob', `Number ${n}.`, { thread_id: 't' });
}

/** The numbers of the messages that can be seen, from the top. */
const numbersInView = (page) =>
  page.locator('.messages').evaluate((list) => {
    const { top, bottom } = list.getBoundingClientRect();
    return [...list.querySelectorAll('.message')]
      .filter((card) => card.getBoundingClientRect().bottom > top + 1 && card.getBoundingClientRect().top < bottom - 40)
      .map((card) => Number(/Number (\d+)/.exec(card.textContent)?.[1]));
  });

const isInView = (locator) =>
  locator.evaluate((element) => {
    const { left, top } = element.getBoundingClientRect();
    return document.elementFromPoint(left + 2, top + 4) === element;
  });

test('a long thread opens at the unread message, counts all that is newer, and Back returns to the place', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.send('Ann', 'human', 'Number 1. For you', { thread_id: 't' });
  await sendNumbers(project, 2, 300);
  const page = await openInbox(server, project, 'threads/t');
  const topNumber = async () => (await numbersInView(page))[0];
  const lowestPlusNewer = async () =>
    (await numbersInView(page)).at(-1) + Number.parseInt(await page.locator('.at-bottom').textContent(), 10);

  await expect.poll(topNumber).toBe(1);
  await expect.poll(() => project.inbox('human', { unread_only: true })).toEqual([]);
  await expect.poll(lowestPlusNewer).toBe(300);
  await page.locator('.messages').hover();
  await expect.poll(() => page.mouse.wheel(0, 1500).then(topNumber)).toBeGreaterThan(80);
  await sendNumbers(project, 301, 302);
  await expect.poll(lowestPlusNewer).toBe(302);

  const place = await topNumber();
  await page.locator('.at-bottom').click();
  await expect.poll(() => numbersInView(page)).toContain(302);
  await page.goBack();
  await expect.poll(topNumber).toBe(place);
  await page.getByRole('navigation').getByRole('link', { name: 'Tasks' }).click();
  await page.goBack();
  await expect.poll(topNumber).toBe(place);

  await project.send('Ann', 'human', 'Number 303. For you', { thread_id: 't' });
  await button(page, 'Go to unread').click();
  await expect.poll(() => numbersInView(page)).toContain(303);
  await button(page, 'Go to the start').click();
  await expect.poll(topNumber).toBe(1);
});

test('a search marks only its match, and opens at it deep in a long message', async () => {
  const project = await newProject(server, 'Ann');
  const lines = Array.from({ length: 600 }, (_, n) => `Line ${n} of a long log about bd-70, and more.`);
  lines[520] = 'Here **bd-7** is done.';
  await project.send('Ann', 'Ann', 'Before', { thread_id: 'track:BlueLake:bd-8' });
  await project.send('Ann', 'Ann', lines.join('\n'), { thread_id: 'track:BlueLake:bd-8' });
  const page = await openInbox(server, project, 'threads?q=bd-7');
  await textsOf(page.locator('mark')).toEqual(['bd-7']);
  const tag = page.locator('.row .thread-id');
  expect(await tag.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);

  await page.locator('.row').click();

  const marks = messageWith(page, 'Line 0 ').locator('mark');
  await textsOf(marks).toEqual(['bd-7']);
  await expect.poll(() => isInView(marks)).toBe(true);
});
