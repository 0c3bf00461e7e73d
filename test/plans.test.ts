import { randomUUID } from 'node:crypto';
import { operations } from '@agent-mail/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Caller } from '../apps/server/src/caller.ts';
import { openDatabase } from '../apps/server/src/db/open.ts';
import { Dispatcher } from '../apps/server/src/dispatcher.ts';
import { fileNewWords } from '../apps/server/src/mail/search/file-new-words.ts';
import { sweep } from '../apps/server/src/oversight/sweeper.ts';
import { createServices } from '../apps/server/src/services.ts';
import { bare, costOf, meter } from './support/cost.ts';
import { newStorage } from './support/server.ts';

const MESSAGES = 5000;
const NAMES = ['Ann', 'Bob', 'Cy', 'Di'];
const newKey = () => ({ idempotencyKey: randomUUID() });

let services;
let call;

beforeAll(async () => {
  const db = await openDatabase(await newStorage(), console);
  services = createServices(db, { activityQuietMs: 3_600_000 }, console);
  const dispatcher = new Dispatcher(services, () => {});
  call = (name, input, options) =>
    dispatcher.dispatch({ caller: Caller.admin, log: console }, name, { project_key: 'grown', ...input }, options);

  for (const name of NAMES) await call('register_agent', { name });
  for (const [, , , name, input] of HOT_CALLS)
    for (let turn = 0; turn < 12; turn++)
      await call(name, name === 'read_events' ? {} : input, turn % 2 ? newKey() : {});
  const note = (n) => ({
    sender_name: NAMES[n % 4],
    to: [NAMES[(n + 1) % 4]],
    body_md: `- ${n < 3 ? 'rare' : 'common'} point ${n}`,
    thread_id: n % 4 === 3 ? `bd-${n >> 2}` : n < MESSAGES / 2 ? 'old epic' : 'epic',
    importance: n < 8 ? 'urgent' : 'normal',
    ack_required: true,
  });
  await Promise.all(Array.from({ length: MESSAGES }, (_, n) => call('send_message', note(n), newKey())));
  for (const [n, agent_name] of NAMES.slice(1).entries()) {
    await call('file_reservation_paths', {
      agent_name,
      paths: Array.from({ length: 1000 }, (_, file) => `src/${file % 20}/${n}-${file}.ts`),
    });
  }
  await call('release_file_reservations', { agent_name: 'Di' });
  await fileNewWords(db);
  await db.engine.query(bare('vacuum (index_cleanup on) agent_mail.reservations, agent_mail.threads'));
  // Held still, so that the lapse of its cache adds no round trip.
  const project = await services.projects.require('grown');
  services.projects.require = async () => project;
  meter(db.engine);
});

afterAll(async () => {
  await Promise.all([services.feed.stop(), services.revocations.stop()]);
  await services.db.engine.close();
});

const inbox = (filter) => ['fetch_inbox', { agent_name: 'Ann', ...filter }];
const mine = { agent_name: 'Ann', paths: ['src/7/new.ts'] };

const HOT_CALLS = [
  ['a send', 2, 50, 'send_message', { sender_name: 'Ann', to: ['Bob'], body_md: 'hi', thread_id: 'epic' }],
  ['a send to all', 2, 50, 'send_message', { sender_name: 'Ann', to: ['all'], body_md: 'hi', thread_id: 'epic' }],
  ['an inbox', 2, 100, ...inbox({})],
  ['unread mail', 2, 100, ...inbox({ unread_only: true })],
  ['new mail', 2, 100, ...inbox({ new_only: true })],
  ['urgent mail', 2, 100, ...inbox({ urgent_only: true })],
  ['mail after an id', 2, 100, ...inbox({ after_id: MESSAGES / 2 })],
  ['mail since a time', 2, 100, ...inbox({ since_ts: '2000-01-01' })],
  ['mail of a small thread', 2, 100, ...inbox({ thread_id: 'bd-600' })],
  ['the notice', 1, 20, 'read_mail_notice', { agent_name: 'Ann' }],
  ['unread counts', 1, 20, 'list_agents', {}],
  ['a page of a long thread', 1, 100, 'read_thread', { thread_id: 'epic', after_id: MESSAGES / 2 }],
  ['the start of a thread that began late', 1, 100, 'read_thread', { thread_id: 'epic' }],
  ['the count of a small thread', 1, 20, 'count_thread_messages', { thread_id: 'bd-600' }],
  ['a thread that has not begun', 2, 1100, 'read_thread', { thread_id: 'bd-none' }],
  ['mail to acknowledge', 2, 100, 'list_acks_pending', { agent_name: 'Ann' }],
  ['the thread list', 1, 50, 'list_threads', {}],
  ['the summary of a long thread', 2, 500, 'summarize_thread', { thread_id: 'old epic' }],
  ['a page of events', 2, 150, 'read_events', { after: MESSAGES / 2 }],
  ['the status', 12, 150, 'project_status', {}],
  ['a search for a common word', 2, 100, 'search_messages', { query: 'common' }],
  ['a search for a rare word', 5, 1100, 'search_messages', { query: 'rare' }],
  ['a reservation', 5, 100, 'file_reservation_paths', mine],
  ['a check', 2, 50, 'check_file_reservations', { files: mine.paths }],
  ['a renewal', 4, 50, 'renew_file_reservations', mine],
  ['a release', 5, 50, 'release_file_reservations', mine],
];

// In this order, since statistics cannot be taken back. The first case runs on plans that were made for empty tables.
describe.each(['before', 'after'])('among thousands of rows, %s the tables are analysed', (when) => {
  beforeAll(
    () =>
      when === 'after' &&
      services.db.engine
        .connect('long')
        .then((connection) => connection.run([bare('analyze')]).finally(connection.release)),
  );

  // Only a write has its plans forced on it. A read may scan a table that has just grown, until autovacuum sees it.
  const calls = HOT_CALLS.filter(([, , , name]) => when === 'after' || operations[name].effect === 'write');
  test.each(calls)('%s takes %i round trips and scans at most %i', async (_what, trips, most, name, input) => {
    const measured = await costOf(() => call(name, input));
    expect(measured.trips).toBe(trips);
    expect(measured.scanned).toBeGreaterThan(0);
    expect(measured.scanned).toBeLessThanOrEqual(most);
  });

  test.each(calls.filter(([what]) => what.startsWith('a send')))(
    '%s with a key costs no more',
    async (_what, trips, most, name, input) => {
      const measured = await costOf(() => call(name, input, newKey()));
      expect(measured.trips).toBe(trips);
      expect(measured.scanned).toBeLessThanOrEqual(most);
    },
  );
});

test.each([
  ['no', () => ({})],
  ['their own', newKey],
])('50 sends that are in line together, with %s keys, take two round trips', async (_which, optionsOf) => {
  const send = () => call('send_message', { sender_name: 'Ann', to: ['Bob'], body_md: 'hi' }, optionsOf());
  const { trips, scanned } = await costOf(() => Promise.all(Array.from({ length: 50 }, send)));
  expect(trips).toBe(2);
  expect(scanned).toBeLessThanOrEqual(50 * 20);
});

test('a sweep with nothing due is one small query', async () => {
  const { trips, scanned } = await costOf(() => sweep(services));
  expect([trips, scanned < 20]).toEqual([1, true]);
});

test('a sweep stays small while hundreds of tasks wait for one reservation', async () => {
  await call('file_reservation_paths', { agent_name: 'Bob', paths: ['docs'] });
  const add = () => call('create_task', { agent_name: 'Bob', subject: 'work', paths: ['docs'] });
  await Promise.all(Array.from({ length: 300 }, add));
  for (let round = 0; round < 10; round++) await sweep(services);
  expect((await call('claim_task', { agent_name: 'Ann' })).why.code).toBe('files_held');
  const connection = await services.db.engine.connect('long');
  await connection.run([bare('vacuum (analyze, index_cleanup on) agent_mail.tasks')]).finally(connection.release);
  const { trips, scanned } = await costOf(() => sweep(services));
  expect(trips).toBe(1);
  expect(scanned).toBeLessThan(30);
});

test('a reserve and a release cost no more beside hundreds of requests that they do not block', {
  tags: 'slow',
}, async () => {
  const reserveAndRelease = async () => {
    await call('file_reservation_paths', mine);
    await call('release_file_reservations', mine);
  };
  const before = await costOf(reserveAndRelease);
  await call('file_reservation_paths', { agent_name: 'Bob', paths: ['lib'] });
  for (const agent_name of ['Cy', 'Di']) {
    for (let n = 0; n < 100; n++) {
      const asking = call('file_reservation_paths', { agent_name, paths: [`lib/${n}.ts`], notify: true });
      await expect(asking).rejects.toThrow('You will get mail');
    }
  }
  const beside = await costOf(reserveAndRelease);
  expect(beside.trips).toBe(before.trips);
  expect(beside.scanned).toBeLessThan(before.scanned + 30);
});
