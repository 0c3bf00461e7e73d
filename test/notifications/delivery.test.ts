import { sql } from 'drizzle-orm';
import { Webhook } from 'standardwebhooks';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { takePost } from '../../apps/server/src/notifications/outbox.ts';
import { parseRoute } from '../../apps/web/src/state/routes.ts';
import { exportOf, importInto, query, removeProject } from '../data/support.ts';
import { inProject, newProject, refusal } from '../support/project.ts';
import { startServer } from '../support/server.ts';
import { allDelivered, QUICK, SECRET, SECRET_PATH, startReceiver } from './receiver.ts';

let receiver;
let server;
let log = '';

beforeAll(async () => {
  receiver = await startReceiver();
  server = await startServer({
    notify: { url: receiver.url, secret: SECRET },
    publicUrl: 'https://mail.example.com/',
    timings: { ...QUICK, notifyExpiryMs: 20 },
    logger: { level: 'info', stream: { write: (line) => (log += line) } },
  });
});

beforeEach(async () => {
  receiver.answerWith(200);
  await allDelivered(server);
  receiver.posts.length = 0;
});

const ask = (project, question, more) => project.ask_question({ sender_name: 'Ann', question, ...more });
const failureNow = async () => (await server.client.read_notifications()).failure;
const textsOf = ({ body }) => JSON.parse(body).data.items.map(({ text }) => text);

async function finishTask(project, task, outcome) {
  await project.create_task({ agent_name: 'Bob', ...task });
  const { task: claimed, claim_token } = await project.claim_task({ agent_name: 'Ann' });
  await project.finish_task({ task_id: claimed.id, claim_token, ...outcome });
}

test('a question is posted with its project, agent, text and link, signed by the Standard Webhooks convention', async () => {
  const project = await newProject(server, 'Ann');
  const { slug } = await project.read_project();
  const { id } = await ask(project, 'Größe ändern?\n\n可以吗', { thread_id: 'feat/größe?#1' });
  const [{ path, headers, body }] = await receiver.received(1);

  const { type, data } = new Webhook(SECRET).verify(body, headers);
  expect([path, type, headers['content-type']]).toEqual([SECRET_PATH, 'needs_you', 'application/json']);
  expect(data).toMatchObject({
    count: 1,
    items: [{ kind: 'question', project: slug, agent_name: 'Ann', text: 'Größe ändern? 可以吗', message_id: id }],
  });
  const route = parseRoute(data.items[0].url);
  expect(new URL(data.items[0].url).origin).toBe('https://mail.example.com');
  expect([route.slug, route.view, route.item, route.query.get('m')]).toEqual([
    slug,
    'threads',
    'feat/größe?#1',
    `${id}`,
  ]);
});

test('each thing that needs a person is posted once, and nothing else is', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.register_agent({ name: 'Ann', supervisor: 'human' });
  await ask(project, 'For Bob', { to: ['Bob'] });
  await project.send('Ann', 'human', 'Not urgent', { importance: 'high' });
  await project.send('Ann', 'Bob', 'Urgent for Bob', { importance: 'urgent' });
  await project.send('human', 'human', 'Note to self', { importance: 'urgent' });
  await finishTask(project, { subject: 'Fine', reviewer: 'Bob' }, { status: 'completed' });

  await finishTask(project, { subject: 'Login', reviewer: 'human' }, { status: 'completed', result: 'It works' });
  await finishTask(project, { subject: 'Build' }, { status: 'failed', error: 'No disk' });
  await project.update_task({ agent_name: 'Bob', task_id: 1, reviewer: 'human' });
  await project.send('Bob', 'Ann', 'All of it', { subject: 'Prod is down', importance: 'urgent', cc: ['human'] });
  for (const _again of [1, 2]) await project.report_status({ agent_name: 'Ann', state: 'hil', reason: 'May I?' });
  await allDelivered(server);

  expect(
    receiver.items().map(({ kind, agent_name, text, url }) => [kind, agent_name, text, parseRoute(url).view]),
  ).toEqual([
    ['review', 'Ann', 'Login: It works', 'tasks'],
    ['task_failed', 'Ann', 'Build: No disk', 'tasks'],
    ['review', 'Ann', 'Fine', 'tasks'],
    ['urgent_mail', 'Bob', 'Prod is down: All of it', 'threads'],
    ['question', 'Ann', 'May I?', 'threads'],
  ]);
});

test('a deadlock and a last lease that runs out are posted, though no call brings them about', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  await project.create_task({ agent_name: 'Cy', subject: 'Once', max_attempts: 1 });
  await project.claim_task({ agent_name: 'Cy', lease_seconds: 30 });
  await project.reserve('Ann', 'a');
  await project.reserve('Bob', 'b');
  await refusal(project.reserve('Ann', 'b', { notify: true }), 'reservation_conflict');
  await refusal(project.reserve('Bob', 'a', { notify: true }), 'reservation_conflict');
  await project.passTime(61);
  await expect.poll(() => receiver.items().length).toBe(2);
  expect(receiver.items()).toMatchObject([
    { kind: 'task_failed', agent_name: 'Cy', task_id: 1 },
    { kind: 'deadlock', text: expect.stringMatching(/Ann, Bob|Bob, Ann/), url: expect.stringMatching(/\/waits$/) },
  ]);
});

test('retries keep their id and content, and what happens meanwhile follows as one post', async () => {
  const [project, other] = [await newProject(server, 'Ann'), await newProject(server, 'Ann')];
  receiver.answerWith(503);
  const { id } = await ask(project, 'First');
  await receiver.received(1);
  await project.answer_question({ sender_name: 'human', question_id: id, answer: 'Yes' });
  for (const number of [1, 2, 3]) await ask(number === 2 ? other : project, `Later ${number}`);
  await receiver.received(receiver.posts.length + 1);
  receiver.answerWith(204);
  await allDelivered(server);

  const [later, ...attempts] = receiver.posts.toReversed();
  expect(new Set(attempts.map(({ headers, body }) => headers['webhook-id'] + body)).size).toBe(1);
  expect([textsOf(attempts[0]), textsOf(later)]).toEqual([['First'], ['Later 1', 'Later 2', 'Later 3']]);
  expect(later.headers['webhook-id']).not.toBe(attempts[0].headers['webhook-id']);
});

test('calls go on while the receiver has not answered', async () => {
  const project = await newProject(server, 'Ann');
  const held = [];
  receiver.answer = (response) => held.push(response);
  await ask(project, 'First');
  await receiver.received(1);
  await ask(project, 'Second');
  expect((await server.client.read_notifications()).waiting).toBe(2);
  receiver.answerWith(200);
  held[0].end();
  await allDelivered(server);
  expect(receiver.posts.map(textsOf)).toEqual([['First'], ['Second']]);
});

test('a post that is refused holds up no other, and is still tried', async () => {
  const project = await newProject(server, 'Ann');
  receiver.answer = (response, { body }) => response.writeHead(body.includes('DROP TABLE') ? 403 : 200).end();
  await ask(project, 'May I DROP TABLE users?');
  await expect.poll(failureNow).toContain('status 403');
  await ask(project, 'Harmless');
  await expect.poll(() => receiver.posts.map(textsOf)).toContainEqual(['Harmless']);
  await expect.poll(async () => (await server.client.read_notifications()).waiting).toBe(1);
});

test('a redirect is not followed, and no failure shows the address', async () => {
  const project = await newProject(server, 'Ann');
  receiver.answerWith(307, { location: '/elsewhere' });
  await ask(project, 'Anyone?');
  await expect.poll(failureNow).toContain('redirects are not followed');
  expect(new Set(receiver.posts.map(({ path }) => path))).toEqual(new Set([SECRET_PATH]));

  await receiver.stop();
  await expect.poll(failureNow).toContain('ECONNREFUSED');
  const tested = await server.client.send_test_notification();
  const stored = await query(server, 'select * from agent_mail.notification_posts');
  await receiver.start();
  expect(tested.delivered).toBe(false);
  expect(log).toContain('ECONNREFUSED');
  const shown = log + JSON.stringify([tested, stored, await failureNow()]) + (await exportOf(server));
  for (const secret of [SECRET_PATH, SECRET, `127.0.0.1:${receiver.port}`]) expect(shown).not.toContain(secret);
});

test("the receiver's Retry-After is kept to", async () => {
  receiver.answerWith(429, { 'retry-after': '600' });
  await ask(await newProject(server, 'Ann'), 'Too soon');
  await expect.poll(failureNow).toContain('429');
  const later =
    "update agent_mail.notification_posts set due_ts = now() where due_ts > now() + '9 minutes' returning id";
  expect(await query(server, later)).toHaveLength(1);
});

test('text that is redacted, or of a deleted project, is not sent later', async () => {
  const [project, doomed] = [await newProject(server, 'Ann', 'Bob'), await newProject(server, 'Ann')];
  receiver.answerWith(503);
  const asked = await ask(project, 'Is hunter2 right?');
  await receiver.received(1);
  await finishTask(project, { subject: 'Log in' }, { status: 'failed', error: 'hunter2 was refused' });
  await finishTask(project, { subject: 'Try hunter2', reviewer: 'human' }, { status: 'completed' });
  await ask(project, 'Harmless');
  await ask(doomed, 'hunter2 again');
  const report = (await project.inbox('Bob')).at(-1);
  for (const { id } of [asked, report]) await project.redact_message({ message_id: id });
  await project.redact_task({ task_id: 2 });
  await removeProject(doomed);

  // An attempt that was under way may still have the text.
  await receiver.received(receiver.posts.length + 1);
  receiver.posts.length = 0;
  receiver.answerWith(200);
  await allDelivered(server);
  expect(receiver.posts.slice(-2).map(textsOf)).toEqual([
    ['[redacted]'],
    ['Log in: [redacted]', '[redacted]', 'Harmless'],
  ]);
});

test('what cannot be delivered in a day is given up, and the log says so', async () => {
  const project = await newProject(server, 'Ann');
  receiver.answerWith(500);
  await ask(project, 'In a post');
  await receiver.received(1);
  await ask(project, 'Behind it');
  await project.passTime(25 * 3600);
  await query(server, "update agent_mail.notification_posts set created_ts = created_ts - interval '25 hours'");
  await allDelivered(server);
  await expect.poll(() => log).toContain('given up');
  expect(new Set(receiver.posts.flatMap(textsOf))).toEqual(new Set(['In a post']));
});

describe('at length', { tags: 'slow' }, () => {
  test('a backlog is bounded for each project, and a post lists its first hundred', async () => {
    const [project, other] = [await newProject(server, 'Ann'), await newProject(server, 'Ann')];
    receiver.answerWith(503);
    await ask(other, 'First');
    await receiver.received(1);
    for (let round = 0; round < 11; round++)
      await Promise.all(
        Array.from({ length: 100 }, () => project.send('Ann', 'human', 'Now', { importance: 'urgent' })),
      );
    await ask(other, 'Not crowded out');
    receiver.answerWith(200);
    await allDelivered(server);
    const [burst, last] = receiver.posts.slice(-2).map(({ body }) => JSON.parse(body).data);
    expect([burst.count, burst.items.length, last.items[0].text]).toEqual([1000, 100, 'Not crowded out']);
  });

  test('neither turning notifications on nor an import posts what has happened before', async () => {
    const silent = await startServer();
    const { key } = await newProject(silent, 'Ann');
    await ask(inProject(silent, key), 'Old');
    await refusal(silent.client.send_test_notification(), 'not_found');
    const file = await exportOf(silent);
    await silent.stop();

    const loud = await startServer({ storage: silent.storage, notify: { url: receiver.url }, timings: QUICK });
    await ask(inProject(loud, key), 'New');
    await allDelivered(loud);
    await removeProject(inProject(loud, key));
    expect((await importInto(loud, file)).projects).toHaveLength(1);
    await ask(inProject(loud, key), 'Newer');
    await allDelivered(loud);
    expect(receiver.posts.map(textsOf)).toEqual([['New'], ['Newer']]);
    expect(receiver.items()[0].url).toContain(loud.url);
    expect(receiver.posts[0].headers).not.toHaveProperty('webhook-signature');
  });

  test('posts that were refused keep to the rest between posts once they are taken', async () => {
    const resting = await startServer({ notify: { url: receiver.url }, timings: { ...QUICK, notifyRestMs: 60_000 } });
    const project = await newProject(resting, 'Ann');
    receiver.answerWith(401);
    for (const question of ['One', 'Two']) {
      await ask(project, question);
      await expect.poll(() => receiver.posts.map(textsOf)).toContainEqual([question]);
    }
    receiver.answerWith(200);
    const waiting = async () => (await resting.client.read_notifications()).waiting;
    await expect.poll(waiting).toBe(1);
    const { db, timings } = resting.services;
    await db.query(sql`update agent_mail.notification_posts set due_ts = now() where state = 'refused'`);
    expect(await takePost(db, resting.url, timings)).toBeUndefined();
    expect(await waiting()).toBe(1);
    await db.query(sql`update agent_mail.notification_posts set due_ts = now()`);
    await allDelivered(resting);
    await resting.stop();
  });

  test('a burst is one post, and an attempt has a time limit', async () => {
    const timings = { ...QUICK, notifyGatherMs: 60_000, notifyAnswerMs: 200 };
    const gathering = await startServer({ notify: { url: receiver.url }, timings });
    const project = await newProject(gathering, 'Ann');
    for (const question of ['One', 'Two', 'Three']) await ask(project, question);
    receiver.answer = () => {};
    await project.passTime(60);
    await expect.poll(async () => (await gathering.client.read_notifications()).failure).toContain('had not answered');
    await gathering.stop();
    expect(textsOf(receiver.posts[0])).toEqual(['One', 'Two', 'Three']);
  });
});
