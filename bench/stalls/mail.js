// The heaviest legal mail, and the heaviest ways to read it.
import { randomInt } from 'node:crypto';
import { call } from '../load.js';
import { NAMES, newTeam } from '../team.js';
import { range } from './support.js';

const [sender_name, reader] = NAMES;
const teamOf = (server, key) => newTeam(server, key, [sender_name, reader]);
const send = ({ url }, body_md) => call(`${url}/messages`, { sender_name, to: [reader], thread_id: 'long', body_md });
const search = ({ url }, query) => call(`${url}/messages?${new URLSearchParams({ query })}`);
const shortWord = (n) => (360 + n).toString(36);

/** 250 KB of bullets, each with a file. */
const LONG_BODY = range(10_000, (n) => `- see src/part${n % 100}/file.ts`)
  .join('\n')
  .slice(0, 250_000);

const teams = new WeakMap();

/** The cases that only read share 40 long messages. */
async function teamWithLongMail(server) {
  if (!teams.has(server)) {
    teams.set(server, await teamOf(server, 'long-mail'));
    for (let n = 0; n < 40; n++) await send(teams.get(server), LONG_BODY);
  }
  return teams.get(server);
}

const reading = (name, read) => ({
  name: `${name} 40 messages of 250 KB`,
  async prepare(server) {
    const team = await teamWithLongMail(server);
    return () => read(team);
  },
});

export const mailCases = [
  {
    name: 'a body with 120 KB of combining marks',
    async prepare(server) {
      const team = await teamOf(server, 'marks');
      return () => send(team, `a${'\u0301\u0316'.repeat(30_000)}`);
    },
  },
  {
    name: 'a body of 250 KB of Chinese characters that seldom repeat',
    async prepare(server) {
      const team = await teamOf(server, 'chinese');
      return () => send(team, range(83_000, () => String.fromCodePoint(0x4e00 + randomInt(5000))).join(''));
    },
  },
  reading('a search with 800 exclusions in', (team) => search(team, range(800, (n) => `-${shortWord(n)}`).join(' '))),
  reading('a search with 20 alternative prefixes in', (team) => search(team, range(20, (n) => `z${n}*`).join(' OR '))),
  reading('a summary of', ({ url }) => call(`${url}/threads/long/summary`)),
  reading('an export of', ({ url, key }) => call(new URL(`/v1/export?project_key=${key}`, url))),
];
