import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { beforeAll, expect, test } from 'vitest';
import { startServer } from '../support/server.ts';
import { modern, post, toolCall } from './bare-http.ts';

let server;
let url;
const health = toolCall('health_check', {});
const initialized = { method: 'notifications/initialized' };

beforeAll(async () => {
  server = await startServer();
  url = `${server.url}/mcp`;
});

test.each(['/mcp', '/mcp/', '/api'])('a bare call to %s gets plain JSON', async (path) => {
  // Not fetch, which adds an Accept header of its own.
  const headers = { 'content-type': 'application/json', authorization: 'Bearer never-issued' };
  const response = await new Promise((resolve, reject) =>
    request(server.url + path, { method: 'POST', headers }, resolve)
      .on('error', reject)
      .end(JSON.stringify({ jsonrpc: '2.0', ...toolCall('health_check', {}, 'a-text-id') })),
  );
  expect([response.statusCode, response.headers['content-type']]).toEqual([
    200,
    expect.stringMatching(/^application\/json/),
  ]);
  expect(await json(response)).toMatchObject({ id: 'a-text-id', result: { structuredContent: { status: 'ok' } } });
});

test.each([undefined, null])('arguments that are %s are empty', async (args) => {
  expect((await (await post(url, toolCall('health_check', args))).json()).result.isError).toBe(false);
});

test('a call with the headers of a session that this server never saw works', async () => {
  const headers = { 'mcp-session-id': 'from-before-a-restart', 'mcp-protocol-version': '2025-06-18' };
  for (const message of [health, { id: 2, method: 'tools/list' }]) {
    expect(await (await post(url, message, { headers })).json()).toHaveProperty('result');
  }
});

test.each([
  ['a notification', initialized],
  ['a batch of notifications', [initialized, initialized]],
  ['a response', { id: 1, result: {} }],
  ['a cancellation of an unknown request', { method: 'notifications/cancelled', params: { requestId: 7 } }],
  ['a malformed cancellation', { method: 'notifications/cancelled', params: { requestId: [] } }],
])('%s gets 202 with no body', async (_name, message) => {
  const response = await post(url, message);
  expect([response.status, await response.text()]).toEqual([202, '']);
});

test.each(['oauth-protected-resource', 'oauth-protected-resource/mcp', 'oauth-authorization-server'])(
  'a probe of /.well-known/%s gets a JSON 404',
  async (name) => {
    const response = await fetch(`${server.url}/.well-known/${name}`, { headers: { accept: 'text/html, */*' } });
    expect([response.status, (await response.json()).code]).toEqual([404, 'not_found']);
  },
);

test.each(['GET', 'DELETE'])('%s gets 405', async (method) => {
  const response = await fetch(url, { method });
  expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST']);
});

test.each([
  ['the handshake revisions', (message) => [message], {}],
  ['the 2026-07-28 revision', modern, { resultType: 'complete', _meta: expect.any(Object) }],
])('in %s, a call is answered alike with null arguments or an unknown parameter', async (_name, inRevision, extras) => {
  const calls = [health, toolCall('health_check', null), { ...health, params: { ...health.params, extension: true } }];
  const [plain, ...others] = await Promise.all(
    calls.map(async (call) => (await post(url, ...inRevision(call))).json()),
  );
  const result = { content: [{ type: 'text', text: expect.any(String) }], isError: false, ...extras };
  expect(plain).toEqual({ jsonrpc: '2.0', id: 1, result: { ...result, structuredContent: expect.any(Object) } });
  expect(others).toEqual([plain, plain]);
});

test.each([
  ['text that is not JSON', ['{"jsonrpc":'], 400, -32700],
  ['JSON that is not JSON-RPC', ['{"method":"tools/call","params":{"name":"health_check"}}'], 400, -32600],
  ['an unknown method', [{ id: 1, method: 'prompts/list' }], 200, -32601],
  ['an unknown tool', [toolCall('send_mail', {})], 200, -32602],
  ['arguments that are a list', [toolCall('health_check', [])], 200, -32602],
  ['an unknown revision', [health, { headers: { 'mcp-protocol-version': '1999-01-01' } }], 400, -32000],
  ['an empty batch', [[]], 400, -32600],
  ['a batch with a stray item', [[health, { stray: true }]], 400, -32600],
  ['a batch of 101', [Array(101).fill(health)], 400, -32600],
  ['a batch in the 2026-07-28 revision', [[modern(health)[0]], modern(health)[1]], 400, -32600],
  ['a batch in an unknown revision', [[health], { headers: { 'mcp-protocol-version': '1999-01-01' } }], 400, -32000],
  ['a modern header with no envelope', [health, modern(health)[1]], 400, -32602],
  ['a header that names another tool', modern(health, { 'mcp-name': 'whois' }), 400, -32020],
  ['a header that names another method', modern(health, { 'mcp-method': 'tools/list' }), 400, -32020],
])('%s gets a JSON-RPC error', async (_name, sent, status, code) => {
  const response = await post(url, ...sent);
  expect([response.status, (await response.json()).error.code]).toEqual([status, code]);
});

test.each([[[1]], [[1, 2]], [[1, 1]]])('a batch with the ids %j is answered in one JSON array', async (ids) => {
  const batch = [...ids.map((id) => toolCall('health_check', null, id)), initialized];
  expect(await (await post(url, batch)).json()).toMatchObject(ids.map((id) => ({ id, result: { isError: false } })));
});

test("an unknown list of tools is refused, with the request's id", async () => {
  const response = await post(`${url}?tools=some`, { id: 1, method: 'tools/list' });
  expect(response.status).toBe(400);
  expect(await response.json()).toMatchObject({ id: 1, error: { message: expect.stringContaining('worker') } });
});
