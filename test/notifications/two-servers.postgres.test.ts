import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { inProject, newProject } from '../support/project.ts';
import { spawnServer, startServer } from '../support/server.ts';
import { timingsEnv } from '../support/timings.ts';
import { allDelivered, QUICK, SECRET, SECRET_PATH, startReceiver } from './receiver.ts';

test('a question reaches the receiver through an outage and kill -9 of both servers, under one id', async () => {
  const receiver = await startReceiver();
  const env = {
    AGENT_MAIL_NOTIFY_SECRET: SECRET,
    ...timingsEnv({ server: { ...QUICK, notifyAnswerMs: 2000 } }),
  };
  const start = (storage) => spawnServer({ storage, env, flags: ['--notify-url', receiver.url] });
  const first = await start();
  const second = await start(first.storage);
  await receiver.stop();
  const project = await newProject(first, 'Ann');
  await project.ask_question({ sender_name: 'Ann', question: 'Ship it?' });
  await expect.poll(async () => (await second.client.read_notifications()).failure).toContain('ECONNREFUSED');

  // The servers die in the middle of an attempt.
  receiver.answer = () => {};
  await receiver.start();
  await receiver.received(1);
  const outputs = await Promise.all([first.stop('SIGKILL'), second.stop('SIGKILL')]);
  const cutShort = receiver.posts.length;
  receiver.answerWith(200);
  const restarted = await Promise.all([start(first.storage), start(first.storage)]);
  await allDelivered(restarted[0]);
  outputs.push(...(await Promise.all(restarted.map((server) => server.stop()))));

  expect(receiver.posts).toHaveLength(cutShort + 1);
  expect(new Set(receiver.posts.map(({ headers, body }) => headers['webhook-id'] + body)).size).toBe(1);
  const { headers, body } = receiver.posts.at(-1);
  expect(new Webhook(SECRET).verify(body, headers).data.items).toMatchObject([{ agent_name: 'Ann', text: 'Ship it?' }]);
  expect(JSON.stringify(outputs)).not.toContain(SECRET_PATH);
});

test('two servers post each question once, and end each timed one once', async () => {
  const receiver = await startReceiver();
  const options = { notify: { url: receiver.url }, timings: { ...QUICK, sweepMs: 5 } };
  const first = await startServer(options);
  const second = await startServer({ ...options, storage: first.storage });
  const here = await newProject(first, 'Ann');
  const there = inProject(second, here.key);
  const ids = [];
  for (let number = 0; number < 20; number++) {
    const question = { sender_name: 'Ann', question: `Q${number}`, timeout_seconds: 600, default_answer: 'No' };
    ids.push((await (number % 2 ? here : there).ask_question(question)).id);
  }
  const answer = (question_id) =>
    there.answer_question({ sender_name: 'human', question_id, answer: 'Yes' }).then(
      () => 'human',
      ({ code }) => (code === 'already_answered' ? 'system' : code),
    );
  const early = ids.slice(0, 10).map(answer);
  await early[0];
  const [winners] = await Promise.all([Promise.all(early), here.passTime(600)]);
  winners.push(...(await Promise.all(ids.slice(10).map(answer))));

  const mail = await here.inbox('Ann', { limit: 500 });
  expect(mail.toSorted((a, b) => a.reply_to - b.reply_to).map(({ reply_to, from }) => [reply_to, from])).toEqual(
    ids.map((id, index) => [id, winners[index]]),
  );
  await allDelivered(first);
  expect(receiver.items().map(({ message_id }) => message_id)).toEqual(ids);
});
