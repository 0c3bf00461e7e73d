import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { addRecipient, button, messageWith, openInbox, PHONE, seriousViolations, test, textsOf } from './browser.ts';

const server = useServer();
const chips = (page) => textsOf(page.locator('.recipients .chip'));
const field = (page, name) => page.getByRole('textbox', { name, exact: true });
const wordsIn = (page, name) => expect.poll(() => field(page, name).inputValue());
const bodiesFor = async (project, name) => (await project.inbox(name)).map(({ body_md }) => body_md);

test('a new message goes only to the agents that were chosen, and only when it is sent', async () => {
  const project = await newProject(server, 'GoldFox', 'GreenCastle', 'Ann');
  const page = await openInbox(server, project, 'compose');
  const picker = page.getByRole('combobox', { name: 'Add a recipient' });
  await page.getByText('Add a recipient first.').waitFor();

  await picker.pressSequentially('G');
  await page.keyboard.press('Enter');
  await textsOf(page.getByRole('listbox').getByRole('option')).toEqual(['GoldFox', 'GreenCastle', 'All agents']);
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.type('reen');
  await chips(page).toEqual([]);
  await page.keyboard.press('Enter');
  await chips(page).toEqual(['GreenCastle']);
  await page.keyboard.press('Enter');
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await field(page, 'Thread').fill('bd-7');

  await page.reload();
  await chips(page).toEqual(['GreenCastle', 'Ann']);
  await page.getByRole('navigation').getByRole('link', { name: 'Tasks' }).click();
  await page.getByRole('link', { name: 'New message' }).click();
  await chips(page).toEqual(['GreenCastle', 'Ann']);
  await wordsIn(page, 'Thread').toBe('bd-7');

  await field(page, 'Message').fill('Half');
  for (const input of await page.locator('.message-form input').all()) await input.press('Enter');
  await picker.fill('Gol');
  await button(page, 'Send').click();
  await picker.clear();
  await field(page, 'Message').fill('Whole');
  await button(page, 'Send').click();

  await messageWith(page, 'Whole').waitFor();
  const { items } = await project.search_messages();
  expect(items).toMatchObject([{ snippet: 'Whole', to: ['GreenCastle', 'Ann'], thread_id: 'bd-7' }]);
});

test('Enter adds no agent that is only like the name typed, and everyone only for the whole word', async () => {
  const project = await newProject(server, 'Ann', 'Anna', 'JimBob');
  const page = await openInbox(server, project, 'compose');
  const picker = page.getByRole('combobox', { name: 'Add a recipient' });
  async function enter(letters, listed) {
    await picker.fill(letters);
    await page.getByRole('option', { name: listed, exact: true }).waitFor();
    await picker.press('Enter');
  }

  await enter('ann', 'Ann');
  await enter('Ann', 'Anna');
  await enter('Bob', 'JimBob');
  await enter('Al', 'All agents');
  await enter('Ji', 'JimBob');

  await chips(page).toEqual(['Ann', 'JimBob']);
  await enter('all', 'All agents');
  await chips(page).toEqual(['All agents']);
});

test('a discard clears the error and can be undone, and a thread of another case is offered', async () => {
  const project = await newProject(server, 'Ann');
  await project.send('Ann', 'Ann', 'First', { thread_id: 'bd-7' });
  const page = await openInbox(server, project, 'compose?to=Nobody');
  await field(page, 'Message').fill('Careful words');
  await button(page, 'Send').click();
  await textsOf(page.getByRole('alert')).toEqual(['Agent not found: "Nobody". Choose an agent from the list.']);

  await button(page, 'Discard').click();
  await textsOf(page.getByRole('alert')).toEqual([]);
  await field(page, 'Message').fill('Later words');
  for (const words of ['Careful words', 'Later words', 'Careful words']) {
    await button(page, 'Undo').click();
    await wordsIn(page, 'Message').toBe(words);
  }

  await button(page, 'Remove Nobody').click();
  await addRecipient(page, 'Ann');
  // The lookup is held back, as if the person were quicker.
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route(/thread%3A/, (route) => released.then(() => route.continue()));
  await field(page, 'Thread').fill('Bd-7');
  await button(page, 'Send').click();
  release();
  await button(page, 'Use that thread').click();
  await button(page, 'Send').click();
  await textsOf(page.locator('.message .markdown')).toEqual(['First', 'Careful words']);
  expect((await project.list_threads()).items).toHaveLength(1);
});

test('a reply shows what it replies to, warns of an open question, and is never turned to another unasked', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cat');
  const ask = (sender_name, question) => project.ask_question({ sender_name, question, thread_id: 't' });
  const isAnswered = async ({ id }) => (await project.read_message({ message_id: id })).question.status === 'answered';
  const first = await ask('Ann', 'Drop the table?');
  await project.send('Ann', 'human', 'It has 3 rows', { thread_id: 't' });
  const page = await openInbox(server, project, 'threads/t');
  const box = page.locator('.reply-box');

  await page.locator('.start-reply').click();
  await box.getByText('Replying to Ann: It has 3 rows').waitFor();
  await textsOf(box.locator('.caution p')).toEqual(['This does not answer Ann’s open question:Drop the table?']);
  await field(page, 'Message').fill('Yes');
  await button(page, 'Make this the answer').click();
  await button(box, 'Answer').click();
  await expect.poll(() => isAnswered(first)).toBe(true);

  await page.locator('.start-reply').click();
  await addRecipient(page, 'Bob');
  await field(page, 'Message').fill('For you two');
  const second = await ask('Cat', 'Ship?');
  await button(page, 'Reply to Cat').click();
  await box.getByText('You have a draft here for Ann, Bob.').waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, 'Keep it as it is').click();
  await button(page, 'Reply to Ann').last().click();
  await chips(page).toEqual(['Ann', 'Bob']);
  await button(page, 'Reply to Cat').click();
  await button(page, 'Make it the answer to Cat').click();
  await wordsIn(page, 'Message').toBe('For you two');

  await project.answer_question({ sender_name: 'Cat', question_id: second.id, answer: 'Never mind' });
  await button(box, 'Answer').click();
  await textsOf(box.getByRole('alert')).toEqual([
    expect.stringMatching(/already withdrawn\. To add to it, reply in its thread without answering\.$/),
  ]);
});

test.for(['a later message', 'nothing'])('a reply to a pruned message is sent, with %s left', async (left) => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.send('Ann', 'Bob', 'Old', { thread_id: 't' });
  const later = await project.send('Bob', 'Ann', 'Later', { thread_id: left === 'nothing' ? 'other' : 't' });
  const page = await openInbox(server, project, 'threads/t');
  await button(messageWith(page, 'Old'), 'Reply to Ann').click();
  await page.keyboard.type('Still wanted');

  await project.prune_history({ before: later.created_ts });
  await page.getByText('has been pruned').waitFor();
  await button(page, 'Send').click();

  await messageWith(page, 'Still wanted').waitFor();
  expect((await project.inbox('Ann'))[0]).toMatchObject({ body_md: 'Still wanted', thread_id: 't' });
  expect(await bodiesFor(project, 'Bob')).toEqual([]);
});

test('on a phone, a notice that stays covers nothing', async () => {
  const project = await newProject(server, 'Ann');
  await project.passTime(3600);
  const page = await openInbox(server, project, 'compose?to=Ann', PHONE);
  await field(page, 'Message').fill('Are you there?');
  await button(page, 'Send').click();
  await messageWith(page, 'Are you there?').waitFor();

  const boxOf = (locator) => locator.evaluate((element) => element.getBoundingClientRect().toJSON());
  const notice = await boxOf(page.locator('.toast', { hasText: 'Stale' }));
  expect(notice.top).toBeGreaterThanOrEqual((await boxOf(page.locator('.reply-box'))).bottom);
  expect(notice.bottom).toBeLessThanOrEqual((await boxOf(page.getByRole('navigation'))).top);
});
