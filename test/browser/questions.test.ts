import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, needsYouCount, openInbox, seriousViolations, test, textsOf } from './browser.ts';
import { createPlan, handIn } from './plans.ts';

const server = useServer();
const cardsOf = (page) =>
  expect.poll(() => page.locator('.attention').evaluateAll((all) => all.map((card) => card.ariaLabel)));
const card = (page, name) => page.getByRole('article', { name });

test('open questions come first, each ending is named with its answer, and no option slides under a click', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cat', 'Dan', 'Eve');
  const page = await openInbox(server, project, 'needs-you');
  const ask = (sender_name, more) => project.ask_question({ sender_name, question: 'Which?', ...more });
  const answer = (sender_name, { id }, answer) => project.answer_question({ sender_name, question_id: id, answer });
  await ask('Ann', { options: ['Postgres', 'SQLite'] });
  const ofBob = await ask('Bob', { options: ['Delete', 'Keep'] });
  const [ofCat, ofDan] = [await ask('Cat'), await ask('Dan', { to: ['human', 'Eve'] })];
  await needsYouCount(page).toEqual(['4']);
  const waiting = project.inbox('Ann', { wait_seconds: 50 });
  // Whether Bob's option is live at the moment at which it takes the place of Ann's.
  const wasLive = await page.evaluateHandle(() => ({
    promise: new Promise((resolve) => {
      new MutationObserver(() => {
        const first = document.querySelector('.option');
        if (first?.textContent === 'Delete') resolve(!first.disabled);
      }).observe(document.body, { childList: true, subtree: true });
    }),
  }));

  await button(page, 'Postgres').click();

  expect(await waiting).toMatchObject([{ kind: 'answer', from: 'human', body_md: 'Postgres' }]);
  expect(await wasLive.evaluate(({ promise }) => promise)).toBe(false);
  await answer('human', ofBob, 'From my phone');
  await answer('Cat', ofCat, 'Never mind');
  await answer('Eve', ofDan, 'The blue one');
  await ask('Eve');
  await cardsOf(page).toEqual([
    'Eve: Asks you',
    'Dan: Answered by Eve',
    'Cat: Withdrawn',
    'Bob: Answered elsewhere',
    'Ann: You answered',
  ]);
  await textsOf(page.locator('.given-answer')).toEqual(['The blue one', 'Never mind', 'From my phone', 'Postgres']);
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, 'Clear closed questions').click();
  await cardsOf(page).toEqual(['Eve: Asks you']);
});

test.for(['needs-you', 'agents'])(
  'in %s, typing goes on through a reworded reason, and words that a withdrawal overtook are called unsent',
  async (view) => {
    const project = await newProject(server, 'Ann');
    const report = (state, reason) => project.report_status({ agent_name: 'Ann', state, reason });
    await report('hil', 'Which region?');
    const page = await openInbox(server, project, view);
    const words = page.getByRole('textbox', { name: 'Your answer' });
    await words.fill('The near');

    const { question_id } = await report('hil', 'Which region for the database?');
    await page.getByText('Ann has changed its question.').waitFor();
    await page.keyboard.type('est');

    expect(await words.inputValue()).toBe('The nearest');
    await textsOf(page.locator('article .markdown')).toEqual(['Which region for the database?']);
    await needsYouCount(page).toEqual(['1']);
    await button(page, 'Answer').click();
    await page.locator('.team a', { hasText: 'In progress' }).waitFor();
    expect(await project.inbox('Ann')).toMatchObject([{ reply_to: question_id, body_md: 'The nearest' }]);

    await report('hil', 'And the backups?');
    await page.locator('article', { hasText: 'And the backups?' }).getByRole('textbox').fill('Elsewhere');
    await report('in_progress');
    await page.getByText('Not sent: the question closed first.').waitFor();
    await page.locator('article').getByText('Withdrawn').waitFor();
    expect(await words.inputValue()).toBe('Elsewhere');
    await needsYouCount(page).toEqual([]);
    await button(page, 'Discard these words').click();
    await words.waitFor({ state: 'detached' });
  },
);

test('a question is bold only while it is open, and a review counts once and is read after its verdict', async () => {
  const project = await newProject(server, 'Ann');
  const page = await openInbox(server, project, 'needs-you');
  const bold = textsOf(page.locator('.subject.unread'));
  await project.report_status({ agent_name: 'Ann', state: 'hil', reason: 'Which region?' });
  await bold.toEqual(['Which region?']);
  await project.report_status({ agent_name: 'Ann', state: 'in_progress' });
  await createPlan(project, 't', [['Build', [], { reviewer: 'human' }]]);
  await handIn(project, 'Ann', 1);
  await bold.toEqual(['Task 1 (Build) is ready for your review']);
  await button(page, 'Approve').click();
  await needsYouCount(page).toEqual(['1']);

  await button(page.getByRole('dialog'), 'Approve').click();

  await bold.toEqual([]);
  await needsYouCount(page).toEqual([]);
  expect(await button(page, 'Mark all as read').count()).toBe(0);
  await page.getByRole('link', { name: 'Threads' }).click();
  await page.getByRole('searchbox').waitFor();
  await page.locator('.row', { hasText: 'Which region?' }).waitFor();
  await bold.toEqual([]);
});

test("an agent's card follows a shutdown request to its end, and its address outlasts its retirement", async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const page = await openInbox(server, project, 'agents');
  const shows = (pattern) => textsOf(card(page, 'Ann').locator('.shutdown')).toEqual([expect.stringMatching(pattern)]);

  await project.request_shutdown({ sender_name: 'human', to: ['Ann'] });
  await shows(/^Asked to shut down by human.*No answer yet$/);
  await project.acknowledge_shutdown({ agent_name: 'Ann', accept: false, reason: 'In the middle of a migration' });
  await shows(/Declined.*In the middle of a migration$/);
  await project.request_shutdown({ sender_name: 'Bob' });
  await shows(/by Bob.*No answer yet$/);
  expect(await card(page, 'Bob').locator('.shutdown').count()).toBe(0);
  await project.acknowledge_shutdown({ agent_name: 'Ann' });
  await textsOf(page.locator('.agent h2')).toEqual(['Bob']);

  await page.goto(`${page.url()}/ann`);
  await textsOf(page.locator('.agent.marked')).toEqual([expect.stringMatching(/^Ann.*Retired.*Accepted/)]);
  await project.register_agent({ name: 'Ann' });
  await card(page, 'Ann').getByText('Idle', { exact: true }).waitFor();
  expect(await page.locator('.shutdown').count()).toBe(0);
  await page.goto(page.url().replace(/ann$/, 'Nobody'));
  await page.getByRole('alert').getByText('This project has no agent named Nobody.').waitFor();
});

test('a question shows its time left and its default, and the default is never shown as an answer of the person', async () => {
  const project = await newProject(server, 'Ann');
  const terms = { options: ['Drop it', 'Keep it'], timeout_seconds: 7230, default_answer: 'Keep it' };
  await project.report_status({ agent_name: 'Ann', state: 'hil', reason: 'Drop the table?', ...terms });
  const page = await openInbox(server, project, 'needs-you');
  await textsOf(page.locator('.default-answer')).toEqual([expect.stringMatching(/^\d h.* left, .*default: Keep it$/)]);
  await textsOf(page.locator('.option')).toEqual(terms.options);

  await project.passTime(terms.timeout_seconds);

  await cardsOf(page).toEqual(['Ann: Not answered: default used']);
  await textsOf(page.locator('.given-answer')).toEqual(['Keep it']);
  await page.getByRole('link', { name: 'Open the thread' }).click();
  await textsOf(page.locator('.message .badge')).toEqual(['Not answered: default used', 'Default answer']);
  await textsOf(page.locator('.message .addressing strong')).toEqual(['Ann', 'system']);
});

test('a failed agent needs the person until it is retired, and its card says why', async () => {
  const project = await newProject(server, 'Ann');
  const page = await openInbox(server, project, 'agents');
  await project.report_status({ agent_name: 'Ann', state: 'failed', reason: 'Cannot build', error: 'ENOSPC' });
  await textsOf(card(page, 'Ann').locator('.reason')).toEqual(['Cannot build', 'ENOSPC']);
  await needsYouCount(page).toEqual(['1']);

  await page.getByRole('link', { name: /^Needs you/ }).click();
  await card(page, 'Ann: Failed').getByText('Cannot build ENOSPC').waitFor();
  await button(page, 'Retire').click();
  await button(page.getByRole('dialog'), 'Retire').click();

  await needsYouCount(page).toEqual([]);
});
