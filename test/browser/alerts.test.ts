import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, connection, messageWith, openInbox, test, textsOf } from './browser.ts';

const server = useServer();

/** Notes each request for the permission and each notification, and leaves both to the browser. */
function watchNotifications() {
  const request = Notification.requestPermission;
  Notification.requestPermission = () => window.note('asked').then(() => request.call(Notification));
  window.Notification = class extends Notification {
    constructor(title, options) {
      super(title, options);
      window.lastNotification = this;
      window.note(`${title}: ${options.body}`);
    }
  };
}

test('the title and the switcher count every project, and one tab notifies once of what is new in any', async () => {
  const [here, there] = [await newProject(server, 'Ann', 'Cat'), await newProject(server, 'Bob')];
  const [ofHere, ofThere] = [here, there].map(({ key }) => key.split('/').at(-1));
  await here.ask_question({ sender_name: 'Ann', question: 'From before?' });
  await here.ask_question({ sender_name: 'Ann', to: ['Cat'], question: 'Between agents?' });
  const first = await openInbox(server, here, 'needs-you', { permissions: ['notifications'] });
  const [context, noted] = [first.context(), []];
  const haveNoted = (...texts) => expect.poll(() => noted.slice(1)).toEqual(texts);
  await context.exposeFunction('note', (text) => noted.push(text));
  await context.addInitScript(watchNotifications);
  await first.reload();
  await button(first, 'Notify me in this browser').waitFor();
  expect(noted).toEqual([]);
  await button(first, 'Notify me in this browser').click();
  await button(first, 'Stop notifying me').waitFor();
  expect(noted).toEqual(['asked']);
  const second = await context.newPage();
  await second.goto(first.url());
  await connection(second, 'Live');

  await there.ask_question({ sender_name: 'Bob', question: 'Ship <b>it</b>?' });
  await there.send('Bob', 'human', 'No hurry');

  const asks = `Bob asks you · ${ofThere}: Ship <b>it</b>?`;
  await haveNoted(asks);
  await expect.poll(() => second.title()).toMatch(/^\(3\) /);
  await textsOf(second.getByLabel('Project', { exact: true }).locator('option')).toContain(`${ofThere} (2)`);
  await second.getByRole('link', { name: '2 in other projects need you' }).waitFor();
  await first.evaluate(() => window.lastNotification.dispatchEvent(new Event('click')));
  await button(messageWith(first, 'Ship <b>it</b>?'), 'Answer').waitFor();

  await first.close();
  await second.reload();
  await here.send('Ann', 'human', 'The build is on fire', { importance: 'urgent' });
  const urgent = `Urgent mail from Ann · ${ofHere}: The build is on fire`;
  await haveNoted(asks, urgent);

  const address = second.url();
  await second.goto(`${server.url}/health`);
  for (const n of [1, 2, 3, 4]) await there.ask_question({ sender_name: 'Bob', question: `Number ${n}?` });
  await second.goto(address);
  await haveNoted(asks, urgent, `4 things need you · ${ofThere}: Bob asks you`);

  const locksHeld = () => second.evaluate(async () => (await navigator.locks.query()).held.length);
  expect(await locksHeld()).toBe(1);
  await button(second, 'Stop notifying me').click();
  await expect.poll(locksHeld).toBe(0);
});
