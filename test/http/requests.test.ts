import { request } from 'node:http';
import { beforeAll, expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { engine, useServer } from '../support/server.ts';

const server = useServer();
const JSON_TYPE = { 'content-type': 'application/json' };
let project;

beforeAll(async () => {
  project = await newProject(server, 'Ann');
  await project.reserve('Ann', 'src');
});

/** Not fetch, which will not send a Host or a malformed URL. */
function call(method, path, { headers = {}, body } = {}) {
  const { hostname, port } = new URL(server.url);
  const target = path.replace(/^P/, `/v1/projects/${encodeURIComponent(project.key)}`);
  return new Promise((resolve, reject) => {
    request({ hostname, port, method, path: target, headers }, async (response) => {
      const text = Buffer.concat(await response.toArray());
      resolve({ status: response.statusCode, type: response.headers['content-type'], body: JSON.parse(text) });
    })
      .on('error', reject)
      .end(body);
  });
}

const post = (body, headers = JSON_TYPE) => ['POST', 'P/messages', { headers, body }];
const note = (more) => JSON.stringify({ sender_name: 'Ann', body_md: 'hi', ...more });
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);
const finish = (evidence) => [
  'POST',
  'P/tasks/1/finish',
  { headers: JSON_TYPE, body: JSON.stringify({ claim_token: 't', status: 'failed', evidence }) },
];

test.each([
  ['an unknown field', post(note({ too: ['Ann'] })), 400, 'invalid_input', /"too".*the fields are.*\bto\b/],
  ['a wrong type', post(note({ to: 'Ann' })), 400, 'invalid_input', /to must be a list/],
  ['a missing field', post('{}'), 400, 'invalid_input', /sender_name is required/],
  ['a value outside its enum', post(note({ importance: 'HIGH' })), 400, 'invalid_input', /low, normal, high, urgent/],
  ['a path argument in the body', post(note({ project_key: 'other' })), 400, 'invalid_input', /in the path/],
  ['broken JSON', post('{"a":'), 400, 'invalid_input', /not valid JSON/],
  ['JSON that is no object', post('[]'), 400, 'invalid_input', /JSON object/],
  ['a body that is not UTF-8', post(Buffer.from(note({ body_md: 'é' }), 'latin1')), 400, 'invalid_input', /UTF-8/],
  [
    'a form',
    post(note(), { 'content-type': 'application/x-www-form-urlencoded' }),
    400,
    'invalid_input',
    /Content-Type/,
  ],
  ['JSON sent as text', post(note(), { 'content-type': 'text/plain' }), 400, 'invalid_input', /Content-Type/],
  [
    'a NUL in the idempotency key',
    post(note(), { ...JSON_TYPE, 'idempotency-key': '%00' }),
    400,
    'invalid_input',
    /Idempotency-Key/,
  ],
  ['a declared size over 2 MiB', post('', { ...JSON_TYPE, 'content-length': 2 ** 21 + 1 }), 413, 'too_large', /2 MiB/],
  ['JSON 33 levels deep', finish(nested(32)), 413, 'too_large', /32 levels/],
  ['JSON 32 levels deep, for its task alone', finish(nested(31)), 404, 'task_not_found', /no task 1/],
  ['half a million brackets', post('['.repeat(5e5) + ']'.repeat(5e5)), 413, 'too_large', /32 levels/],
  [
    'a filter in the query of a write',
    ['POST', 'P/reservations/release?paths=a', { headers: JSON_TYPE, body: '{"agent_name":"Ann"}' }],
    400,
    'invalid_input',
    /JSON body/,
  ],
  ['an unknown query argument', ['GET', 'P/agents/Ann/inbox?unread=true'], 400, 'invalid_input', /unread_only/],
  ['a limit of 0', ['GET', 'P/agents?limit=0'], 400, 'invalid_input', /at least 1/],
  ['an id that is no number', ['GET', 'P/messages/abc'], 400, 'invalid_input', /message_id must be/],
  ['an id past any integer', ['GET', 'P/messages/99999999999999999999'], 400, 'invalid_input', /message_id/],
  ['a NUL in the path', ['GET', 'P/agents/a%00'], 400, 'invalid_input', /NUL/],
  ['a malformed escape', ['GET', '/v1/projects/%E0%A4%A/agents'], 400, 'invalid_input', /malformed/],
  ['a URL of 100 kB', ['GET', `P/messages?query=${'x'.repeat(1e5)}`], 413, 'too_large', /too long/],
  ['an unknown project', ['GET', '/v1/projects/nowhere/agents'], 404, 'project_not_found', /Project not found/],
  ['an unknown route', ['DELETE', 'P/agents'], 404, 'not_found', /openapi/],
  ['a foreign Host', ['GET', '/health', { headers: { host: 'rebound.example' } }], 403, 'forbidden', /Host/],
  ['a foreign Origin', post(note(), { ...JSON_TYPE, origin: 'https://evil.example' }), 403, 'forbidden', /evil/],
  [
    'the Origin of another local port',
    post(note(), { ...JSON_TYPE, origin: 'http://127.0.0.1:1' }),
    403,
    'forbidden',
    /may not/,
  ],
  [
    'the Origin of a sandboxed page',
    ['POST', '/mcp', { headers: { ...JSON_TYPE, origin: 'null' }, body: '{}' }],
    403,
    'forbidden',
    /may not/,
  ],
])('%s is refused as a problem, and changes nothing', async (_what, args, status, code, detail) => {
  const before = await project.events();
  const answer = await call(...args);
  expect(answer).toMatchObject({ status, body: { status, code, detail: expect.stringMatching(detail) } });
  expect(answer.type).toMatch(/^application\/problem\+json/);
  expect(await project.events()).toEqual(before);
});

test("the server's own origin, a stray bearer token, a charset and a byte order mark are accepted", async () => {
  const host = `localhost:${new URL(server.url).port}`;
  const headers = {
    'content-type': 'application/json; charset=utf-8',
    host,
    origin: `http://${host}`,
    authorization: 'Bearer stray',
  };
  expect((await call(...post(`\uFEFF${note()}`, headers))).status).toBe(200);
});

test('the health routes answer', async () => {
  expect((await call('GET', '/health')).body).toEqual({
    status: 'ok',
    version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    engine,
  });
  expect((await call('GET', '/health/liveness')).body).toEqual({ status: 'alive' });
});
