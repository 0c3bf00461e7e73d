import { expect, test } from 'vitest';
import { withSql } from '../support/databases.ts';
import { newStorage } from '../support/server.ts';
import { READER } from './agents.ts';
import { violationsIn } from './checker.ts';
import { buildWithoutLock } from './lockless-build.ts';
import { restartableServer } from './servers.ts';
import { startTraffic } from './traffic.ts';

async function startPair(storage, options) {
  const servers = [await restartableServer(storage, options), await restartableServer(storage, options)];
  await Promise.all(servers.map((server) => server.start()));
  return servers;
}

async function recordOf(servers, seed, finishing) {
  const { history, finish } = await startTraffic(servers, seed);
  await Promise.all(servers.map((server) => history.progress(server, 150)));
  return finish(finishing);
}

test('with the project lock removed, the checker finds overlapping grants and skipped events', {
  timeout: 400_000,
}, async () => {
  const storage = await newStorage();
  // A second line of defence: this key would turn each race into a failed call.
  await withSql(
    storage.databaseUrl,
    (sql) => sql`alter table agent_mail.events drop constraint events_cursor_is_unique`,
  );
  const servers = await startPair(storage, buildWithoutLock());

  // A race is a matter of chance, so the traffic goes on until one has been run.
  const found = {};
  for (let seed = 1; seed <= 20 && !(found.overlapping && found.skipped); seed++) {
    Object.assign(found, violationsIn(await recordOf(servers, seed, { awaitFollowers: false })));
  }
  expect(Object.keys(found)).toEqual(expect.arrayContaining(['overlapping', 'skipped']));
});

const sends = ({ calls }) => calls.filter(({ operation, result }) => operation === 'send_message' && result);
const claim = ({ calls }) => calls.find(({ result }) => result?.claim_token);
const without = (rows, id) =>
  rows.splice(
    rows.findIndex((row) => row.id === id),
    1,
  );

const FORGERIES = [
  ['lost', /send_message .* not stored/, (record) => without(record.state.inboxes[READER], sends(record)[0].result.id)],
  [
    'lost',
    /did not end/,
    ({ calls }) => Object.assign(calls.find(({ result }) => result?.released).result, { released_at: '' }),
  ],
  ['doubled', /stored 2 times/, ({ state }) => state.tasks.push({ ...state.tasks[0], id: 0 })],
  [
    'doubled',
    /was refused/,
    (record) => Object.assign(sends(record)[0], { result: undefined, refusal: 'invalid_input' }),
  ],
  ['doubled', /was given to/, (record) => record.calls.push({ ...claim(record), agent: 'rival' })],
  [
    'partial',
    /one copy/,
    (record) => without(record.state.inboxes[sends(record)[0].agent], sends(record)[0].result.id),
  ],
  ['partial', /has no message/, ({ state }) => state.messages.pop()],
  [
    'overlapping',
    /stored times/,
    ({ state }) => state.reservations.map((row) => Object.assign(row, { released_ts: null })),
  ],
  [
    'overlapping',
    /were told/,
    ({ calls }) => calls.map((call) => call.result?.released && Object.assign(call, { invoked: Infinity })),
  ],
  ['reordered', /sent after/, (record) => Object.assign(sends(record).at(-1).result, { id: 1 })],
  ['skipped', /WebSocket 1 saw/, ({ followers }) => followers[0].seen.splice(20, 1)],
  ['skipped', /fetch_inbox saw/, ({ followers }) => followers.at(-1).seen.push(followers.at(-1).seen[0])],
  ['failed', /got internal/, ({ calls }) => Object.assign(calls[0], { refusal: 'internal' })],
];

test('the checker passes a sound history, and names each kind of fault that is forged into it', {
  timeout: 200_000,
}, async () => {
  const record = await recordOf(await startPair(await newStorage()), 1);
  expect(violationsIn(record)).toEqual({});
  for (const [rule, violation, forge] of FORGERIES) {
    const forged = structuredClone(record);
    forge(forged);
    expect(violationsIn(forged)[rule] ?? [], `${rule} ${violation}`).toContainEqual(expect.stringMatching(violation));
  }
});
