import { expect, test } from 'vitest';
import { useSession } from './session.ts';

const s = useSession();
const LONG = Array.from({ length: 9000 }, (_, line) => `"${line}" 👍🏽\n`).join('');

async function capped(name, args) {
  const { isError, content, structuredContent } = await s.mcp.raw(name, args);
  expect(isError, content[0].text).toBe(false);
  expect(content.map(({ text }) => text).join('').length).toBeLessThanOrEqual(40_000);
  return structuredContent;
}

async function mailMany(count, body, fields?) {
  const ids = [];
  for (let sent = 0; sent < count; sent++) ids.push((await s.mailAnn(body, { subject: 'Report', ...fields })).id);
  return ids;
}

/** The ids on each page, going by the hints alone. */
async function followHints(name, args) {
  const { result, has_more, next_page } = await capped(name, args);
  const ids = result.map(({ id }) => id);
  if (!has_more) return [ids];
  const hinted = [...next_page.matchAll(/(\w+) (\d+|true)/g)].map(([, argument, value]) => [argument, value]);
  return [ids, ...(await followHints(name, { ...args, ...Object.fromEntries(hinted) }))];
}

test('rows that are dropped for size are not stamped as delivered', async () => {
  const [a, b, c] = await mailMany(3, 'x'.repeat(15_000));
  expect(await capped('fetch_inbox', s.ann)).toMatchObject({ result: [{ id: c }, { id: b }], truncated: true });
  expect((await s.rest.fetch_inbox({ ...s.ann, new_only: true })).items).toMatchObject([{ id: a }]);
});

test('the paging hints reach each message once, in either direction', async () => {
  const [a, b, c, d, e] = await mailMany(5, 'x'.repeat(15_000), { thread_id: 't' });
  const thread = { project_key: s.project_key, thread_id: 't' };
  const forwards = [[a, b], [c, d], [e]];
  expect(await followHints('fetch_inbox', { ...s.ann, new_only: true })).toEqual(forwards);
  expect(await followHints('fetch_inbox', { ...s.ann, since_ts: '2020-01-01' })).toEqual(forwards);
  expect(await followHints('fetch_inbox', s.ann)).toEqual([[e, d], [c, b], [a]]);
  expect(await followHints('read_thread', thread)).toEqual(forwards);
  expect(await followHints('read_thread', { ...thread, before_id: e + 1 })).toEqual([[d, e], [b, c], [a]]);
});

test('a body longer than a result is read whole by following next_offset', async () => {
  const [message_id] = await mailMany(1, LONG);
  let [part] = (await capped('fetch_inbox', s.ann)).result;
  let body = part.body_md;
  expect(part.read_rest).toContain(`read_message with message_id ${message_id}`);
  while (part.truncated) {
    part = await capped('read_message', { project_key: s.project_key, message_id, offset: part.next_offset });
    body += part.body_md;
  }
  expect(body).toBe(LONG);
  await expect(s.call('read_message', { project_key: s.project_key, message_id, offset: 1e6 })).rejects.toThrow(
    'past the end',
  );
});

test("a task's long texts are read whole, field by field, and its claim keeps the token", async () => {
  const task = { project_key: s.project_key, task_id: 1 };
  await s.rest.create_task({ ...s.bob, subject: 'Long', description: LONG });
  const { claim_token, truncated } = await capped('claim_task', s.ann);
  expect(truncated).toBe(true);
  await capped('finish_task', { ...task, claim_token, status: 'completed', result: LONG, evidence: { log: LONG } });

  async function readField(field, offset = 0) {
    const { task: part } = await capped('read_task', { ...task, field, offset });
    return part[field] + (part.truncated ? await readField(field, part.next_offset) : '');
  }
  expect(await readField('description')).toBe(LONG);
  expect(await readField('result')).toBe(LONG);
  expect(JSON.parse(await readField('evidence'))).toEqual((await s.rest.read_task(task)).task.evidence);
  await expect(s.call('read_task', { ...task, offset: 5 })).rejects.toThrow('offset needs a field');
});

test("an earlier attempt's long result is read whole by following the hint", async () => {
  const task = { project_key: s.project_key, task_id: 1 };
  await s.rest.create_task({ ...s.bob, subject: 'Long' });
  for (const result of [LONG, `${LONG}again`]) {
    const { claim_token } = await s.rest.claim_task(s.ann);
    await s.rest.finish_task({ ...task, claim_token, status: 'pending', result });
  }
  let [part] = (await capped('read_task', task)).attempts;
  let result = part.result;
  expect(part.read_rest).toContain('read_task with task_id 1, attempt 1, field result');
  while (part.truncated) {
    part = (await capped('read_task', { ...task, attempt: 1, field: 'result', offset: part.next_offset })).attempt;
    result += part.result;
  }
  expect(result).toBe(LONG);
});

test('next_cursor skips no event when rows are dropped', { tags: 'slow' }, async () => {
  await mailMany(120, 'Hi', { subject: 's'.repeat(400), thread_id: 't'.repeat(200) });
  const range = { project_key: s.project_key, limit: 500 };
  let page = await capped('read_events', range);
  const seen = [...page.events];
  expect(page).toMatchObject({ truncated: true, has_more: true });
  while (page.has_more) {
    page = await capped('read_events', { ...range, after: page.next_cursor });
    seen.push(...page.events);
  }
  expect(seen).toEqual((await s.rest.read_events(range)).events);
});

test('hundreds of conflicts each keep their path and holder', async () => {
  const paths = Array.from({ length: 300 }, (_, index) => `src/${index}.ts`);
  await s.rest.file_reservation_paths({ ...s.bob, paths: ['src/**'], reason: 'r'.repeat(2000) });
  const { granted, conflicts, truncated } = await capped('file_reservation_paths', { ...s.ann, paths });
  expect([granted, truncated]).toEqual([[], true]);
  expect(conflicts).toMatchObject(paths.map((path) => ({ path, holders: [{ agent_name: 'Bob' }] })));
});

test('a macro stamps only the mail that it has room for', async () => {
  await mailMany(4, 'x'.repeat(15_000));
  const { inbox, next_page } = await capped('macro_start_session', s.ann);
  const delivered = (await s.rest.fetch_inbox(s.ann)).items.filter(({ delivered_ts }) => delivered_ts);
  expect(inbox.map(({ id }) => id)).toEqual(delivered.map(({ id }) => id));
  expect(next_page).toBe(`Call fetch_inbox with before_id ${inbox[1].id}.`);
});
