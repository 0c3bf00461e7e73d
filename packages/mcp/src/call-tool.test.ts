import { AgentMailError, clientOver } from '@agent-mail/client';
import { expect, test } from 'vitest';
import { callTool } from './call-tool.ts';

const ann = { project_key: 'alpha', agent_name: 'Ann' };
const inbox = { items: [{ id: 1, from: 'Bob', delivered_ts: null }], has_more: false, order: 'newest_first' };

/** A client that answers from `answers`, finds every other operation unavailable, and records its calls. */
function scripted(answers) {
  const calls = [];
  const client = clientOver(async (name, input, options) => {
    calls.push({ name, input, options });
    if (!answers[name]) throw new AgentMailError('unavailable', 'The database is away.');
    return answers[name]();
  });
  return { client, calls };
}

test('a notice that cannot be read does not fail the call', async () => {
  const { client, calls } = scripted({ report_status: () => ({ name: 'Ann' }) });
  expect(await callTool('report_status', ann, { client })).toMatchObject({ isError: false });
  expect(calls.map(({ name }) => name)).toEqual(['report_status', 'read_mail_notice']);
});

test('only fetch_inbox counts a read as activity', async () => {
  const { client, calls } = scripted({ fetch_inbox: () => inbox, whois: () => ({}) });
  await callTool('whois', ann, { client });
  await callTool('fetch_inbox', ann, { client });
  expect(calls.filter(({ options }) => options.actor).map(({ name }) => name)).toEqual(['fetch_inbox']);
});

test('mail is not stamped for a caller who left as it landed', async () => {
  const abort = new AbortController();
  const { client, calls } = scripted({
    fetch_inbox() {
      abort.abort();
      return inbox;
    },
  });
  expect(await callTool('fetch_inbox', ann, { client, signal: abort.signal })).toMatchObject({ isError: true });
  expect(calls.map(({ name }) => name)).toEqual(['fetch_inbox']);
});

test('mail that cannot be stamped is still shown, with a warning', async () => {
  const { structuredContent } = await callTool('fetch_inbox', ann, scripted({ fetch_inbox: () => inbox }));
  expect(structuredContent).toMatchObject({ result: [{ id: 1 }], warnings: [expect.stringContaining('unavailable')] });
});

test('no refusal holds the words on which a client kills the server', async () => {
  const { client } = scripted({ health_check: () => Promise.reject(new Error('Unexpected error in a driver')) });
  const result = await callTool('health_check', {}, { client });
  expect(result.structuredContent.code).toBe('internal');
  expect(JSON.stringify(result)).not.toMatch(/unexpected error/i);
});

test('an operation that is REST only is no tool', async () => {
  const { client, calls } = scripted({});
  expect((await callTool('update_receipts', ann, { client })).structuredContent.code).toBe('not_found');
  expect(calls).toEqual([]);
});
