import { expect, test } from 'vitest';
import { HOST_CAP } from './cap.ts';
import { shrink } from './shrink.ts';

const times = (length, make) => Array.from({ length }, (_, index) => make(index + 1));
const task = (id, fields) => ({ id, status: 'pending', description: '', result: null, evidence: null, ...fields });
const conflict = (id) => ({ path: `src/${id}.ts`, holders: [{ id, agent_name: 'Bob', reason: 'r'.repeat(3000) }] });

function shrunk(value) {
  const result = shrink(value, HOST_CAP);
  expect(HOST_CAP.sizeOf(result)).toBeLessThanOrEqual(HOST_CAP.room);
  expect(result.truncated).toBe(true);
  return result;
}

test('a result that fits is not touched', () => {
  const value = { id: 1, body_md: 'x'.repeat(30_000) };
  expect(shrink(value, HOST_CAP)).toBe(value);
});

test.each([
  ['letters', 'x'],
  ['characters that JSON escapes', '\u0001'],
  ['Chinese', '語'],
  ['emoji', '👩‍👩‍👧‍👦'],
])('a body of %s uses the room, and is cut between characters', (_kind, unit) => {
  const result = shrunk({ id: 9, body_md: unit.repeat(50_000) });
  expect(HOST_CAP.sizeOf(result)).toBeGreaterThan(HOST_CAP.room - 100);
  expect(result.body_md.endsWith(unit)).toBe(true);
  expect(result.next_offset).toBe(result.body_md.length);
  expect(result.read_rest).toBe(`read_message with message_id 9, offset ${result.next_offset}`);
});

test('a claim keeps its token and some of every result', () => {
  const dependencies = times(12, (id) => task(id, { result: 'r'.repeat(200_000) }));
  const result = shrunk({ task: task(13), claim_token: 't'.repeat(200), dependencies });
  expect(result.claim_token).toBe('t'.repeat(200));
  expect(result.dependencies.map(({ read_rest }) => read_rest)).toEqual(
    times(12, (id) => expect.stringContaining(`read_task with task_id ${id}, field result`)),
  );
});

test('evidence with many small fields becomes the start of its JSON text', () => {
  const evidence = Object.fromEntries(times(20_000, (id) => [`k${id}`, id]));
  expect(JSON.stringify(evidence).startsWith(shrunk({ task: task(1, { evidence }) }).task.evidence)).toBe(true);
});

test('every claim token stays when there is no room for every task', () => {
  const tasks = times(300, (id) => task(id, { description: 'd'.repeat(1000), claim_token: `token-${id}` }));
  expect(shrunk({ tasks }).tasks.map(({ claim_token }) => claim_token)).toEqual(times(300, (id) => `token-${id}`));
});

test('every conflict keeps its path and its holder', () => {
  const { conflicts } = shrunk({ granted: [], conflicts: times(500, conflict) });
  expect(conflicts).toMatchObject(times(500, (id) => ({ path: `src/${id}.ts`, holders: [{ agent_name: 'Bob' }] })));
});

test('conflicts whose paths alone pass the cap are counted', () => {
  const { conflicts, read_rest } = shrunk({ conflicts: times(5000, conflict) });
  expect(conflicts.length).toBeGreaterThan(0);
  expect(read_rest).toContain(`conflicts has ${conflicts.length} of 5000`);
});

test('the newest progress stays', () => {
  expect(shrunk({ progress: times(500, (id) => ({ id, error: 'e'.repeat(150) })) }).progress.at(-1).id).toBe(500);
});
