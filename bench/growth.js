import { call, interleaved, medianMs } from './load.js';
import { RARE_COUNT, seed } from './seed.js';
import { atMost, newTeam } from './team.js';

const SMALL = 10_000;

/** Each read, with a check that it gives what it is meant to, and how many times slower it may get. */
const READS = {
  inbox: [() => 'agents/agent-1/inbox?unread_only=true', ({ items }) => items.length === 20],
  'unread count': [() => 'agents', ({ items }) => items[1].unread_count > 100],
  'thread page': [(size) => `threads/epic/messages?after_id=${size / 2}`, ({ items }) => items.length === 20],
  'thread list': [() => 'threads', ({ items }) => items.length === 20],
  summary: [() => 'threads/epic/summary', ({ summary }) => summary.key_points.length > 20],
  events: [(size) => `events?after=${size / 2}`, ({ events }) => events.length === 100],
  status: [() => 'status', ({ agents }) => agents.length === 32],
  'search for a rare word': [() => 'messages?query=rare', ({ items }) => items.length === RARE_COUNT, 3],
  'search for a common word': [() => 'messages?query=common', ({ items }) => items.length === 20, 3],
};

async function growth(stage, engine, newStorage, large) {
  const teams = {};
  for (const size of [SMALL, large])
    teams[size] = await newTeam(await stage.serve(await seed(await newStorage(), size)), 'grown');

  const reads = {};
  for (const [name, [path, isRight]] of Object.entries(READS)) {
    for (const [size, { url }] of Object.entries(teams)) {
      const read = () => call(`${url}/${path(size)}`);
      if (!isRight(JSON.parse(await read()))) throw new Error(`The ${name} at ${size} messages is wrong.`);
      reads[`${name} ${size}`] = () => medianMs(read);
    }
  }
  // Sends come last, since they make the small project grow.
  const sends = Object.fromEntries(
    Object.entries(teams).map(([size, team]) => [`send ${size}`, () => medianMs(team.send)]),
  );
  const got = { ...(await interleaved(`Reads, ${engine}`, reads)), ...(await interleaved(`Sends, ${engine}`, sends)) };
  return ['send', ...Object.keys(READS)].map((name) =>
    atMost(
      `${name}, ${engine}, at ${large.toLocaleString('en')} messages against 10,000`,
      'ms',
      got[`${name} ${large}`],
      got[`${name} ${SMALL}`],
      READS[name]?.[2] ?? 2,
    ),
  );
}

export const growthOnPostgres = (stage) => growth(stage, 'Postgres', () => stage.newDatabase(), 1_000_000);
export const growthEmbedded = (stage) => growth(stage, 'embedded', () => stage.newFolder(), 100_000);
