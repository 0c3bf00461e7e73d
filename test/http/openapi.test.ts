import { clientOver } from '@agent-mail/client';
import { AgentMailError, argumentsOf, operationEntries } from '@agent-mail/protocol';
import { createConfig, lintFromString } from '@redocly/openapi-core';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { playStory } from '../fixtures/story.js';
import { post } from '../mcp/bare-http.ts';
import { useServer } from '../support/server.ts';
import { busyProject, soundInput } from '../support/sound-input.ts';
import { documentedClient, routesOf } from './documented-client.ts';

const server = useServer();
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
let document;
let api;

beforeAll(async () => {
  document = await (await fetch(`${server.url}/v1/openapi.json`)).json();
  api = documentedClient(server.url, document);
});

async function lint(linted) {
  const config = await createConfig({ extends: ['recommended'] });
  const problems = await lintFromString({ source: JSON.stringify(linted), config });
  return problems.map(({ ruleId, message, location }) => `${ruleId} at ${location[0].pointer}: ${message}`);
}

test("Redocly's recommended rules give no error and no warning, and fetch nothing", async () => {
  const fetching = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('No network in this test'));
  onTestFinished(() => fetching.mockRestore());
  expect(await lint(document)).toEqual([]);
  expect(await lint({ ...document, servers: [] })).toEqual([expect.stringContaining('no-empty-servers')]);
  expect(fetching).not.toHaveBeenCalled();
});

test('records have names, and what holds or extends one refers to it', () => {
  const { schemas } = document.components;
  expect(Object.keys(schemas)).toEqual(
    expect.arrayContaining([
      'Message',
      'Task',
      'Agent',
      'Reservation',
      'InboxMessage',
      'MessageWithReceipts',
      'NewTask',
    ]),
  );
  expect(schemas.FetchInboxResult.properties.items.items).toEqual(ref('InboxMessage'));
  expect(schemas.Task.properties.waits_for).toEqual({ ...ref('WaitsFor'), description: expect.any(String) });
  const [base, added] = schemas.WhoisResult.allOf;
  expect([base, added.properties.tasks.items.allOf[0]]).toEqual([ref('Agent'), ref('Task')]);
  expect(added.properties).not.toHaveProperty('name');
});

test("tools' schemas refer to nothing", async () => {
  const { result } = await (await post(`${server.url}/mcp?tools=all`, { id: 1, method: 'tools/list' })).json();
  expect(JSON.stringify(result.tools)).not.toMatch(/\$ref|\$defs|allOf/);
});

test('every operation is described, with each of its arguments', () => {
  for (const [name, operation] of operationEntries) {
    const { path, method, parameters, requestBody } = routesOf(document).find((route) => route.operationId === name);
    const inUrl = parameters.filter(({ $ref }) => !$ref).map(({ name }) => (name === 'project' ? 'project_key' : name));
    const inBody = Object.keys(requestBody?.content['application/json'].schema.properties ?? {});
    const declared = argumentsOf(operation).map((argument) => argument.name);
    expect([method, path, [...inUrl, ...inBody].sort()]).toEqual([operation.method, operation.path, declared.sort()]);
  }
});

test("a team's day, played from the document alone, matches it, and so does reading it back", async () => {
  const client = clientOver(async (name, input, { checkout } = {}) => {
    const headers = checkout && { 'Agent-Mail-Checkout': encodeURIComponent(JSON.stringify(checkout)) };
    const { status, body } = await api.call(name, input, headers);
    if (status !== 200) throw new AgentMailError(body.code, body.detail);
    return body;
  });
  const project_key = '/srv/documented';
  const { plan } = await playStory(client, project_key);
  const known = { project_key, agent_name: 'Bob', message_id: plan.id, thread_id: plan.thread_id, query: 'plan' };
  for (const [name, operation] of operationEntries.filter(([, { effect }]) => effect === 'read'))
    await client.call(name, soundInput(operation, known));

  const locked = await api.call('acquire_lock', {
    project_key,
    agent_name: 'Bob',
    lock: 'test database',
    notify: true,
  });
  expect(locked).toMatchObject({ status: 409, body: { conflicts: [{ path: 'test database' }] } });

  const { body: text } = await api.call('export_data', { project_key });
  await client.delete_project({ project_key, confirm: 'srv-documented' });
  expect((await api.call('import_data', { text })).status).toBe(200);
  for (const name of ['read_metrics', 'read_api_description']) expect((await api.call(name)).status).toBe(200);
});

test.each(operationEntries.filter(([, { effect }]) => effect === 'write'))(
  'the answer to %s matches the document, be it a result or a refusal',
  { tags: 'slow' },
  async (name, operation) => {
    const { known } = await busyProject(server);
    const headers = operation.access === 'admin' ? {} : { 'Idempotency-Key': name };
    expect((await api.call(name, soundInput(operation, known), headers)).status).toBeLessThan(500);
  },
);

test('a result may gain a field, but not lose one or change its type', async () => {
  const { project } = await busyProject(server);
  const agent = await project.whois({ agent_name: 'Ann' });
  const faultsWith = (change) => api.faultsOf(ref('WhoisResult'), { ...agent, ...change });
  expect(faultsWith({ added_later: 1 })).toEqual([]);
  expect(faultsWith({ name: undefined })).toHaveLength(1);
  expect(faultsWith({ tasks: undefined })).toHaveLength(1);
  expect(faultsWith({ tasks: [{ ...agent.tasks[0], status: 7 }] })).toHaveLength(1);
});
