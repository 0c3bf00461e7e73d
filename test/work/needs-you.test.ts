import { LIMITS } from '@agent-mail/protocol';
import { expect, test, vi } from 'vitest';
import { addTasks } from '../support/large-projects.ts';
import { run } from '../support/processes.ts';
import { newProject, refusal } from '../support/project.ts';
import { checkedClient, scratchFolder, useServer } from '../support/server.ts';

const server = useServer({ auth: true, adminToken: 'admin-token-of-the-test' });
const list = (client = server.client) => client.list_projects({ include_needs_you: true, limit: 500 });
const countOf = async ({ key }) => (await list()).items.find(({ human_key }) => human_key === key).needs_you;

test('needs_you counts what is put to the person or to nobody, and their unread mail, each once', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.ask_question({ sender_name: 'Ann', to: ['Bob'], question: 'For Bob' });
  expect(await countOf(project)).toBe(0);

  await project.report_status({ agent_name: 'Ann', state: 'hil', reason: 'May I?' });
  await project.report_status({ agent_name: 'Ann', state: 'hil', reason: 'May I, please?' });
  expect(await countOf(project)).toBe(1);

  await project.report_status({ agent_name: 'Bob', state: 'blocked', reason: 'No key' });
  const { id } = await project.send('Bob', 'human', 'For your information');
  expect(await countOf(project)).toBe(3);
  await project.update_receipts({ agent_name: 'human', message_ids: [id], state: 'read' });
  expect(await countOf(project)).toBe(2);
  expect((await server.client.list_projects()).items[0]).not.toHaveProperty('needs_you');
});

test.each([
  ['its verdict', 'review_task', { verdict: 'approve' }],
  ['the person cancels it', 'update_task', { status: 'cancelled' }],
  ['the person reopens it', 'update_task', { status: 'pending' }],
  ['the person passes it on', 'update_task', { reviewer: 'Bob' }],
])('a review counts once, though it is mail too, and not after %s', async (_ending, operation, input) => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.create_task({ agent_name: 'human', subject: 'Login', reviewer: 'human' });
  const { claim_token } = await project.claim_task({ agent_name: 'Ann' });
  await project.finish_task({ task_id: 1, claim_token, status: 'completed' });
  expect(await countOf(project)).toBe(1);
  await project[operation]({ agent_name: 'human', task_id: 1, ...input });
  expect(await countOf(project)).toBe(0);
});

test('a failure, a block, a silence and a deadlock count once, though each is mail too', async () => {
  const project = await newProject(server);
  for (const name of ['Ann', 'Bob', 'Cy', 'Di']) await project.register_agent({ name, supervisor: 'human' });
  await project.report_status({ agent_name: 'Di', state: 'in_progress' });
  await project.passTime(600);
  await project.create_task({ agent_name: 'human', subject: 'Login' });
  const { claim_token } = await project.claim_task({ agent_name: 'Ann' });
  await project.finish_task({ task_id: 1, claim_token, status: 'failed' });
  await project.report_status({ agent_name: 'Bob', state: 'blocked', reason: 'No key' });
  await project.report_status({ agent_name: 'Cy', state: 'failed' });
  await project.reserve('Ann', 'a');
  await project.reserve('Bob', 'b');
  await refusal(project.reserve('Ann', 'b', { notify: true }), 'reservation_conflict');
  await refusal(project.reserve('Bob', 'a', { notify: true }), 'reservation_conflict');
  await project.passTime(61);
  await expect.poll(() => project.inbox('human')).toHaveLength(5);
  expect(await countOf(project)).toBe(5);
  await project.send('Ann', 'human', 'Bob is blocked, I think');
  expect(await countOf(project)).toBe(6);
});

test('an agent counts while it is stale, though its return is no event', async () => {
  const project = await newProject(server, 'Ann');
  await project.report_status({ agent_name: 'Ann', state: 'in_progress' });
  expect(await countOf(project)).toBe(0);
  await project.passTime(600);
  expect(await countOf(project)).toBe(1);
  await project.list_agents({}, { actor: 'Ann' });
  expect(await countOf(project)).toBe(0);
});

test("a project's token gets the count of that project alone", async () => {
  const project = await newProject(server, 'Ann');
  await project.ask_question({ sender_name: 'Ann', question: 'Ship it?' });
  const { token } = await server.client.create_token({ scope: 'read', project_key: project.key });
  expect((await list(checkedClient(server.url, { token }))).items).toMatchObject([
    { human_key: project.key, needs_you: 1 },
  ]);
});

test('status --all adds up every project that its token can see, from any folder', async () => {
  const project = await newProject(server, 'Ann');
  for (const question of ['One?', 'Two?', 'Three?']) await project.ask_question({ sender_name: 'Ann', question });
  const status = (AGENT_MAIL_TOKEN, ...flags) =>
    run(['status', '--all', ...flags], { cwd: scratchFolder(), env: { AGENT_MAIL_URL: server.url, AGENT_MAIL_TOKEN } });
  const { items } = await list();
  expect(JSON.parse((await status('admin-token-of-the-test', '--json')).stdout)).toEqual({
    needs_you: items.reduce((sum, { needs_you }) => sum + needs_you, 0),
    projects: items,
  });
  const { token } = await server.client.create_token({ scope: 'human', project_key: project.key });
  expect((await status(token)).stdout).toMatch(new RegExp(`^3 +${project.key}\n\n3 in all, in 1 of 1 project`, 'm'));
});

test('hundreds of questions and reviews between agents hide none that is for the person', {
  tags: 'slow',
}, async () => {
  const project = await newProject(server, 'lead', 'Ann');
  const { db, projects } = server.services;
  const { id } = await projects.require(project.key);
  const inReview = (reviewer) => ({ status: `'in_review'`, ready: 'false', owner: `'Ann'`, reviewer: `'${reviewer}'` });
  await addTasks(db, id, LIMITS.page, inReview('lead'));
  await addTasks(db, id, 1, inReview('human'));
  for (let n = 0; n < LIMITS.page; n++)
    await project.ask_question({ sender_name: 'Ann', to: ['lead'], question: 'Why?' });
  await project.ask_question({ sender_name: 'Ann', question: 'May I?' });
  expect(await countOf(project)).toBe(2);
});

// Last, since it fills the first page of projects.
test('a page of counts is bounded, and unchanged projects are not counted again', { tags: 'slow' }, async () => {
  for (let made = 0; made <= LIMITS.countedProjects; made++) await newProject(server);
  const page = await list();
  expect([page.items.length, page.has_more]).toEqual([LIMITS.countedProjects, true]);
  const query = vi.spyOn(server.services.db, 'query');
  await list();
  expect(query.mock.calls.length).toBeLessThan(LIMITS.countedProjects);
  query.mockRestore();
});
