import { EventEmitter, once } from 'node:events';
import { clientOver } from '@agent-mail/client';
import { createHttpEndpoint } from '@agent-mail/mcp';
import Fastify from 'fastify';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { registerMcpRoutes } from '../../apps/server/src/http/mcp-routes.ts';
import { connectMcp } from '../support/mcp.ts';
import { modern, post, toolCall } from './bare-http.ts';

const wait = { project_key: 'alpha', agent_name: 'Ann', wait_seconds: 50 };

// Every operation but health_check waits until its signal aborts, so a test can see both the start of a wait and its end.
const waits = new EventEmitter();
const client = clientOver(async (name, _input, { signal }) => {
  if (name === 'health_check') return { status: 'ok' };
  signal.throwIfAborted();
  waits.emit('started', signal);
  await once(signal, 'abort');
  throw signal.reason;
});

const cancellation = (requestId) => ({ method: 'notifications/cancelled', params: { requestId } });
const listen = { id: 1, method: 'subscriptions/listen', params: { notifications: { toolsListChanged: true } } };
const session = { headers: { 'mcp-session-id': 'one' } };

let app;
let url;

beforeEach(async () => {
  app = Fastify();
  registerMcpRoutes(app, { version: '1.0.0', clientFor: () => client });
  url = await app.listen({ host: '127.0.0.1', port: 0 });
});

afterEach(() => {
  app.server.closeAllConnections();
  return app.close();
});

async function startWait(call) {
  const started = once(waits, 'started');
  const abort = new AbortController();
  const outcome = call(abort.signal).catch((error) => error);
  const [signal] = await started;
  return { outcome, signal, ended: once(signal, 'abort'), cancel: () => abort.abort() };
}

describe.each(['http-2026', 'http-handshake'])('over %s', (transport) => {
  test("cancelling ends the caller's wait, and not another client's with the same request id", async () => {
    const [one, other] = [await connectMcp(url, transport), await connectMcp(url, transport)];
    const kept = await startWait((signal) => other.raw('fetch_inbox', wait, { signal }));
    const cancelled = await startWait((signal) => one.raw('fetch_inbox', wait, { signal }));
    cancelled.cancel();
    await cancelled.ended;
    expect(kept.signal.aborted).toBe(false);
    await Promise.all([one.close(), other.close()]);
  });

  test('the official client sees no error after it cancels, and goes on using the connection', async () => {
    const mcp = await connectMcp(url, transport);
    const errors = [];
    mcp.client.onerror = (error) => errors.push(error);
    const responses = [];
    app.server.on('request', ({ method }, response) => method === 'POST' && responses.push(response));
    const { cancel, ended } = await startWait((signal) => mcp.raw('fetch_inbox', wait, { signal }));
    const answered = once(responses.at(-1), 'close');
    cancel();
    await Promise.all([ended, answered]);
    expect(await mcp.call('health_check', {})).toEqual({ status: 'ok' });
    expect(errors).toEqual([]);
    await mcp.close();
  });
});

async function expectEmptyStream(response) {
  expect([response.status, response.headers.get('content-type')]).toEqual([200, 'text/event-stream']);
  expect(await response.text()).not.toMatch(/^(data|id):/m);
}

test.each([
  ['a request', toolCall('fetch_inbox', wait), cancellation(1)],
  ['the only request of a batch', [toolCall('fetch_inbox', wait)], cancellation(1)],
  ['a request that a batch cancels', toolCall('fetch_inbox', wait), [cancellation(1)]],
])('once cancelled, %s gets an event stream with no response in it', async (_name, sent, cancelling) => {
  const { outcome } = await startWait(() => post(`${url}/mcp`, sent, session));
  expect((await post(`${url}/mcp`, cancelling, session)).status).toBe(202);
  await expectEmptyStream(await outcome);
});

test('the rest of a batch is answered when one of its requests is cancelled', async () => {
  const batch = [toolCall('fetch_inbox', wait, 1), toolCall('health_check', {}, 2)];
  const { outcome } = await startWait(() => post(`${url}/mcp`, batch, session));
  await post(`${url}/mcp`, cancellation(1), session);
  expect(await (await outcome).json()).toMatchObject([{ id: 2, result: { isError: false } }]);
});

test('a batch can cancel its own request, with no session', async () => {
  const batch = [toolCall('fetch_inbox', wait, 1), cancellation(1)];
  await expectEmptyStream(await post(`${url}/mcp`, batch));
  const response = await post(`${url}/mcp`, [...batch, toolCall('health_check', {}, 2)]);
  expect(await response.json()).toMatchObject([{ id: 2 }]);
});

test.each([
  ['its wait', toolCall('fetch_inbox', wait)],
  ['the wait in its batch', [toolCall('fetch_inbox', wait)]],
])('a script that disconnects ends %s', async (_name, sent) => {
  const { signal, ended, cancel } = await startWait((signal) => post(`${url}/mcp`, sent, { signal }));
  cancel();
  await ended;
  expect(signal.aborted).toBe(true);
});

test('an open subscription stream does not keep the server from stopping', async () => {
  const response = await post(`${url}/mcp`, ...modern(listen));
  expect(response.headers.get('content-type')).toContain('text/event-stream');
  await app.close();
  expect(await response.text()).toContain('"resultType":"complete"');
});

test('a server that is stopping refuses only a new subscription', async () => {
  const endpoint = createHttpEndpoint('1.0.0');
  await endpoint.close();
  const answer = (message, { headers = {} } = {}) =>
    endpoint.answer({
      method: 'POST',
      headers,
      body: { jsonrpc: '2.0', ...message },
      client,
      abort: new AbortController(),
    });
  expect((await answer(cancellation(1))).status).toBe(202);
  expect((await answer(...modern({ id: 1, method: 'tools/list' }))).status).toBe(200);
  const { status, body } = await answer(...modern(listen));
  expect([status, JSON.parse(body)]).toMatchObject([503, { id: 1, error: { code: -32603 } }]);
});

test.each([
  ['a script', (message) => [message]],
  ['the 2026-07-28 revision', modern],
])('a call from %s is answered although the server stops before or during it', async (_name, inRevision) => {
  const endpoint = createHttpEndpoint('1.0.0');
  const service = new EventEmitter();
  const slowClient = clientOver(async () => {
    const finished = once(service, 'finish');
    service.emit('started');
    await finished;
    return { status: 'ok' };
  });
  const [message, { headers = {} } = {}] = inRevision(toolCall('health_check', {}));
  const request = { method: 'POST', headers, body: { jsonrpc: '2.0', ...message }, client: slowClient };
  async function start() {
    const started = once(service, 'started');
    const answer = endpoint.answer({ ...request, abort: new AbortController() });
    await started;
    return { answer };
  }

  const during = await start();
  await endpoint.close();
  const after = await start();
  service.emit('finish');
  for (const { answer } of [during, after]) {
    expect(JSON.parse((await answer).body).result.structuredContent).toEqual({ status: 'ok' });
  }
});
