import { expect } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { addRecipient, button, messageWith, needsYouCount, openInbox, test, textsOf } from './browser.ts';

const server = useServer();
const subjects = (page) => page.locator('.row .subject');

test('a thread shows tables, code, checkboxes and importance, at an address of its own', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const thread_id = 'feat/100% löss?#1';
  const body = '| a | b |\n|---|---|\n| 1 | 2 |\n\n```\nx < y\n```\n\n- [x] built\n- [ ] tested';
  await project.send('Ann', 'Bob', body, { thread_id, subject: 'The plan', importance: 'urgent' });
  const page = await openInbox(server, project);

  await page.getByRole('link', { name: /The plan/ }).click();
  expect(page.url().split('/threads/')[1]).toBe(encodeURIComponent(thread_id));
  await page.reload();

  const message = messageWith(page, 'Urgent');
  await textsOf(message.getByRole('cell')).toEqual(['1', '2']);
  await textsOf(message.locator('pre')).toEqual(['x < y\n']);
  const boxes = await message.getByRole('checkbox').evaluateAll((all) => all.map(({ checked }) => checked));
  expect(boxes).toEqual([true, false]);
});

test('receipts follow the agents, also when one has only seen the message', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cat', 'Dan', 'Eve');
  const { id } = await project.send('Ann', 'all', 'Hello', { thread_id: 't' });
  const page = await openInbox(server, project, 'threads/t');
  const receipts = page.locator('.receipts li');
  const stamp = (agent_name, state) => project.update_receipts({ agent_name, message_ids: [id], state });

  await stamp('Bob', 'acknowledged');
  await stamp('Cat', 'read');
  await textsOf(receipts).toEqual(['Acknowledged by Bob ', 'Read by Cat ', 'Not yet seen by Dan, Eve ']);
  await stamp('Dan', 'delivered');
  await textsOf(receipts).toContain('Seen by Dan ');
});

test("opening mail marks the person's copy as read, and no agent's", async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const { id } = await project.send('Ann', ['Bob', 'human'], 'For both of you');
  const page = await openInbox(server, project, 'needs-you');
  await needsYouCount(page).toEqual(['1']);

  await page.getByRole('link', { name: /For both of you/ }).click();

  await needsYouCount(page).toEqual([]);
  const { receipts } = await project.read_message({ message_id: id });
  const stamps = Object.fromEntries(receipts.map(({ agent_name, ...rest }) => [agent_name, rest]));
  expect(stamps.Bob).toEqual({ delivered_ts: null, read_ts: null, ack_ts: null });
  expect(stamps.human).toMatchObject({ read_ts: expect.any(String), ack_ts: null });
});

test('search takes operators, and a result opens at its message', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.send('Ann', 'Bob', 'The cache is cold', { thread_id: 't', subject: 'First' });
  await project.send('Bob', 'Ann', 'The cache is warm', { thread_id: 't', subject: 'Second' });
  await project.send('Bob', 'Ann', 'Lunch', { thread_id: 't', subject: 'Third' });
  const page = await openInbox(server, project, 'agents');

  await page.keyboard.press('/');
  await page.keyboard.type('cache');
  await textsOf(subjects(page)).toEqual(['Second', 'First']);
  await page.getByRole('searchbox').fill('cache from:Ann');
  await textsOf(subjects(page)).toEqual(['First']);
  await textsOf(page.locator('mark')).toEqual(['cache']);
  await subjects(page).click();
  await page.reload();

  await textsOf(page.locator('.message.marked .markdown')).toEqual(['The cache is cold']);
  expect(await page.getByRole('searchbox').inputValue()).toBe('cache from:Ann');

  await page.getByRole('searchbox').fill('from: Anne');
  await page.getByText('Nobody is named "Anne"').waitFor();
  await page.getByRole('searchbox').fill('subject:third -from:Bobby');
  await page.getByText('Nobody is named "Bobby"').waitFor();
  await textsOf(subjects(page).locator('mark')).toEqual(['Third']);
});

test('j, k and r read and reply with no mouse', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.send('Ann', 'Bob', 'Older');
  const { id } = await project.send('Bob', 'Ann', 'Newer');
  const page = await openInbox(server, project);
  await textsOf(subjects(page)).toEqual(['Newer', 'Older']);

  for (const [key, text] of [
    ['j', 'Newer'],
    ['j', 'Older'],
    ['k', 'Newer'],
  ]) {
    await page.keyboard.press(key);
    await messageWith(page, text).waitFor();
  }
  await page.keyboard.press('r');
  await page.keyboard.type('jk/rc are only letters here');
  await page.keyboard.press('Control+Enter');

  await messageWith(page, 'only letters').waitFor();
  expect((await project.inbox('Bob'))[0]).toMatchObject({
    from: 'human',
    reply_to: id,
    body_md: 'jk/rc are only letters here',
  });
});

test('a new message goes to all, or to the agents that are chosen', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const page = await openInbox(server, project);
  for (const [text, recipient] of [
    ['For everyone', 'All agents'],
    ['For one', 'Bob'],
  ]) {
    await page.getByRole('link', { name: 'New message' }).click();
    await addRecipient(page, recipient);
    await page.getByRole('textbox', { name: 'Message' }).fill(text);
    await button(page, 'Send').click();
    await messageWith(page, text).waitFor();
  }

  const bodies = async (name) => (await project.inbox(name)).map(({ body_md }) => body_md);
  expect([await bodies('Ann'), await bodies('Bob')]).toEqual([['For everyone'], ['For one', 'For everyone']]);
});

test('hostile Markdown stays inert, wherever it is shown', async () => {
  const project = await newProject(server, 'Ann');
  const html = '<img src=/probe onerror="window.ran=1"><script>window.ran=1</script>';
  const body = [
    html,
    '<iframe src="/probe"></iframe> <style>body{display:none}</style> <form action=/probe><button>Go</button></form>',
    '[a](javascript:window.ran=1) [b](JaVaScRiPt:window.ran=1) [c](&#106;avascript:window.ran=1) <javascript:window.ran=1>',
    '[d](data:text/html,x) [e](//example.invalid) [f](/v1/projects) [g](vscode://file/x) README.md',
    '![pixel](https://example.invalid/pixel.png) ![local](/probe)',
    '[safe](https://example.invalid/page "x\\" onmouseover=\\"window.ran=1")',
    `${'*a **b '.repeat(700)}deep${' b** a*'.repeat(700)}`,
  ].join('\n\n');
  await project.send('Ann', 'human', body, { thread_id: html, subject: html });
  await project.ask_question({ sender_name: 'Ann', question: html, options: [html] });
  await project.create_task({ agent_name: 'Ann', subject: html, description: body });
  await project.reserve('Ann', 'a.ts', { reason: html });
  await project.report_status({ agent_name: 'Ann', state: 'blocked', reason: html });
  const thread = `threads/${encodeURIComponent(html)}`;

  const page = await openInbox(server, project);
  const base = page.url().replace(/threads$/, '');
  const links = () => page.locator('.markdown a').evaluateAll((all) => all.map(({ href, rel }) => [href, rel]));

  for (const view of [thread, 'threads?q=onerror', 'needs-you', 'agents', 'files', 'tasks/1']) {
    await page.goto(base + view);
    await page.getByText(html).first().waitFor();
    // These show the body, which comes after the list that has the subject.
    if (view === thread || view === 'tasks/1')
      await expect.poll(links).toEqual([
        ['https://example.invalid/pixel.png', 'noopener noreferrer'],
        ['https://example.invalid/page', 'noopener noreferrer'],
      ]);
    expect(await page.locator('main :is(img, script, iframe, style, [action], [onerror], [onmouseover])').count()).toBe(
      0,
    );
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  }
});

test('paths are whole in messages, questions, reasons, options and tasks, with Markdown still drawn', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const paths = String.raw`src/__init__.py, src/**/*.ts and lib/**/*.js, 2*3*4, C:\Users\me\.config, [it](a/b.ts:42)`;
  const [written, drawn] = [`**Delete** ${paths}?`, `Delete ${paths}?`];
  await project.ask_question({ sender_name: 'Ann', question: written, options: [paths], thread_id: 't' });
  await project.report_status({ agent_name: 'Bob', state: 'hil', reason: written });
  await project.create_task({ agent_name: 'Ann', subject: 'Tidy', description: written });
  const page = await openInbox(server, project);
  await textsOf(subjects(page)).toContain(drawn);
  const base = page.url().replace(/threads$/, '');

  for (const [view, count] of Object.entries({ 'threads/t': 1, 'needs-you': 2, 'tasks/1': 1 })) {
    await page.goto(base + view);
    await textsOf(page.locator('.markdown')).toEqual(Array(count).fill(drawn));
    await textsOf(page.locator('.markdown strong')).toEqual(Array(count).fill('Delete'));
    if (view !== 'tasks/1') await textsOf(page.locator('.option')).toEqual([paths]);
    await button(page, 'Show as written').first().click();
    await textsOf(page.locator('.markdown').first()).toEqual([written]);
  }
});

test('tables keep a pipe in code, lists their numbers and lines their indentation, and a heading gives a plain subject', async () => {
  const project = await newProject(server, 'Ann');
  const tables = '| a |\n|---|\n| 1 |\n\n| a | b |\n|---|---|\n| `string | null` | 2 |';
  const lines = 'if old:\n    remove("**", "**")\nkeep()';
  const body = `## Next\n\n${tables}\n\n${lines}\n\n99. [x] built\n1112. [ ] tested`;
  await project.send('Ann', 'Ann', body, { thread_id: 't' });
  const page = await openInbox(server, project, 'threads/t');

  await textsOf(subjects(page)).toEqual(['Next']);
  await textsOf(page.getByRole('cell')).toEqual(['1', 'string | null', '2']);
  expect(await page.locator('.markdown p').innerText()).toBe(lines);
  const numbers = await page.locator('.markdown li').evaluateAll((items) =>
    items.map((item) => ({
      value: item.value,
      style: getComputedStyle(item).listStyleType,
      fits: Number.parseFloat(getComputedStyle(item, '::marker').width) <= item.offsetLeft - item.parentNode.offsetLeft,
    })),
  );
  expect(numbers).toEqual([99, 1112].map((value) => ({ value, style: 'decimal', fits: true })));
});
