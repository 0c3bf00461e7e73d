import { operationEntries } from '@agent-mail/protocol';
import { expect, test } from 'vitest';
import { instructionsFor } from '../instructions.ts';
import { jsonLength } from '../json.ts';
import { listTools, parseToolSet } from './listing.ts';

const namesOf = (toolSet) => listTools(toolSet).map(({ name }) => name);

test('the lists stay within what hosts and models can afford', () => {
  expect(listTools('default').length).toBeLessThanOrEqual(38);
  expect(jsonLength({ tools: listTools('default') })).toBeLessThanOrEqual(30_000);
  expect(jsonLength({ tools: listTools('worker') })).toBeLessThanOrEqual(15_000);
});

test('the instructions stay under the 2 KB at which hosts cut them', () => {
  expect(Buffer.byteLength(instructionsFor({ project: '/repo', agent: '語'.repeat(500) }))).toBeLessThan(2000);
});

test.each(operationEntries)('%s is listed where its declaration says', (name, { tool }) => {
  expect(namesOf('worker').includes(name)).toBe(tool === 'worker');
  expect(namesOf('default').includes(name)).toBe(tool !== 'none');
  const isForScripts = ['list_projects', 'list_acks_pending'].includes(name);
  expect(namesOf('all').includes(name)).toBe(tool !== 'none' || isForScripts);
});

test('every write takes an idempotency key', () => {
  const withoutKey = listTools('all').filter(
    ({ annotations, inputSchema }) => !annotations?.readOnlyHint && !inputSchema.properties.idempotency_key,
  );
  expect(withoutKey.map(({ name }) => name)).toEqual(['fetch_inbox']);
});

test.each(listTools('all'))('$name has a flat schema', ({ inputSchema, outputSchema }) => {
  const { type, properties, required = [], ...others } = inputSchema;
  expect([type, others, outputSchema]).toEqual(['object', {}, undefined]);
  expect(Object.keys(properties)).toEqual(expect.arrayContaining(required));
  for (const property of Object.values(properties)) {
    expect(['type', 'items', 'enum', 'description']).toEqual(expect.arrayContaining(Object.keys(property)));
    expect(property.type).toMatch(/^(string|integer|number|boolean|array|object)$/);
    expect(property.type === 'array').toBe(typeof property.items?.type === 'string');
  }
});

test('a list that does not exist is refused with those that do', () => {
  expect(() => parseToolSet('workers')).toThrow('use worker, default or all');
});
