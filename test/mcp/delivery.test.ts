// Whatever the mail and the form of results, a result fits its cap, and only what it shows is stamped as delivered.
import { callTool } from '@agent-mail/mcp';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

const FORMS = {
  script: { caller: { isScript: true }, sizeOf: (text) => text.length, cap: 40_000 },
  host: { caller: {}, sizeOf: Buffer.byteLength, cap: 40_000 },
  brief: { caller: { isBrief: true }, sizeOf: Buffer.byteLength, cap: 16_000 },
};

const send = fc.record({
  unit: fc.constantFrom('x ', '語 ', 'я ', '👍🏽', '"\n'),
  times: fc.constantFrom(1, 1, 1500, 4000, 15_000),
  importance: fc.constantFrom('normal', 'urgent'),
  thread_id: fc.constantFrom('a', 'b'),
});
const read = fc.record({
  form: fc.constantFrom(...Object.keys(FORMS)),
  call: fc.constantFrom(
    ['fetch_inbox', {}],
    ['fetch_inbox', { limit: 2 }],
    ['fetch_inbox', { new_only: true }],
    ['fetch_inbox', { after_id: 0 }],
    ['fetch_inbox', { thread_id: 'a' }],
    ['fetch_inbox', { urgent_only: true }],
    ['fetch_inbox', { peek: true }],
    ['fetch_inbox', { ['語'.repeat(200)]: 1 }],
    ['macro_start_session', {}],
    ['macro_prepare_thread', { thread_id: 'a' }],
  ),
});

async function checkRead(project, bodies, { form, call: [name, args] }) {
  const undelivered = async () =>
    (await project.inbox('Ann', { new_only: true, include_bodies: false })).map(({ id }) => id);
  const { caller, sizeOf, cap } = FORMS[form];
  const before = await undelivered();
  const input = { project_key: project.key, agent_name: 'Ann', ...args };
  const { isError, content, structuredContent } = await callTool(name, input, { client: server.client, ...caller });
  expect(isError, content[0].text).toBe(false);
  expect(sizeOf(content.map(({ text }) => text).join(''))).toBeLessThanOrEqual(cap);

  const rows = structuredContent.result ?? structuredContent.inbox;
  for (const { id, body_md, truncated, read_rest } of rows) {
    expect(body_md).toBe(bodies.get(id).slice(0, truncated ? body_md.length : undefined));
    if (truncated)
      expect([body_md.length > 1000, read_rest]).toEqual([true, expect.stringContaining(`message_id ${id}`)]);
  }
  const shown = args.peek ? [] : rows.map(({ id }) => id);
  expect(await undelivered()).toEqual(before.filter((id) => !shown.includes(id)));
}

test('no new message is stamped as delivered without being shown', async () => {
  const rounds = fc.array(fc.tuple(fc.array(send, { maxLength: 3 }), read), { minLength: 3, maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(rounds, async (steps) => {
      const project = await newProject(server, 'Ann', 'Bob');
      const bodies = new Map();
      for (const [sends, reading] of steps) {
        for (const { unit, times, ...fields } of sends)
          bodies.set((await project.send('Bob', 'Ann', unit.repeat(times), fields)).id, unit.repeat(times));
        await checkRead(project, bodies, reading);
      }
    }),
    { seed: 1, numRuns: 15 },
  );
});

test.each([
  ['script', 12],
  ['host', 5],
  ['brief', 2],
])('of twelve Chinese messages, a result for a %s has %i', async (form, count) => {
  const project = await newProject(server, 'Ann', 'Bob');
  for (let n = 0; n < 12; n++) await project.send('Bob', 'Ann', '語'.repeat(2200), { subject: 'Report' });
  const input = { project_key: project.key, agent_name: 'Ann' };
  const { structuredContent } = await callTool('fetch_inbox', input, { client: server.client, ...FORMS[form].caller });
  expect(structuredContent.result).toHaveLength(count);
});
