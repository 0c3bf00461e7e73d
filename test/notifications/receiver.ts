import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { afterFile } from '../support/clean-up.ts';

export const SECRET = `whsec_${Buffer.from('the-signing-secret-of-these-tests').toString('base64')}`;
/** The part of the address that nothing may show. */
export const SECRET_PATH = '/hook/T0KEN-in-path';

/** The server's timings, for tests that wait for posts. */
export const QUICK = { sweepMs: 20, notifyGatherMs: 0, notifyRestMs: 0, notifyRetryMs: 20, notifyLongestRetryMs: 100 };

/** A receiver on loopback. `answer` may be replaced; `posts` has every request, whatever was answered. */
export async function startReceiver() {
  const server = createServer(async (request, response) => {
    const post = { path: request.url, headers: request.headers, body: await text(request) };
    receiver.posts.push(post);
    receiver.answer(response, post);
  });
  const listen = (port) => once(server.listen(port, '127.0.0.1'), 'listening');
  await listen(0);
  const { port } = server.address();
  const receiver = {
    url: `http://127.0.0.1:${port}${SECRET_PATH}`,
    port,
    posts: [],
    answer: (response) => response.end('ok'),
    answerWith(status, headers) {
      receiver.answer = (response) => response.writeHead(status, headers).end();
    },
    /** Of all posts in the format json. */
    items: () => receiver.posts.flatMap(({ body }) => JSON.parse(body).data.items),
    /** The posts, once there are at least this many. */
    async received(count) {
      await expect.poll(() => receiver.posts.length).toBeGreaterThanOrEqual(count);
      return receiver.posts;
    },
    stop() {
      server.closeAllConnections();
      return new Promise((closed) => server.close(closed));
    },
    start: () => listen(port),
  };
  afterFile(receiver.stop);
  return receiver;
}

/** Resolves once the server has nothing left to deliver. */
export const allDelivered = ({ client }) =>
  expect.poll(async () => (await client.read_notifications()).waiting).toBe(0);
