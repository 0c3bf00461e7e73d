import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fieldsByTool } from '../fixtures/tool-fields.js';
import { useServer } from '../support/server.ts';

const server = useServer();
const RELEASED = JSON.parse(readFileSync('test/fixtures/0.1.0/tool-fields.json', 'utf8'));

test('without the brief form, every tool answers with the fields and types of the first release', async () => {
  const today = await fieldsByTool(server.url, '/srv/released-fields');
  const lost = Object.entries(RELEASED).flatMap(([tool, fields]) =>
    fields.filter((field) => !today[tool].includes(field)).map((field) => `${tool}: ${field}`),
  );
  expect(lost).toEqual([]);
});
