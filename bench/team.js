// The team and the mail that every scenario uses.
import { call } from './load.js';

export const NAMES = Array.from({ length: 32 }, (_, n) => `agent-${n}`);

let state = 1;
function random(below) {
  state = (state * 48_271) % 2_147_483_647;
  return state % below;
}

/** Draws from 5,000 words, the first of them far more often than the last, as in prose. */
const word = () => `w${Math.floor(5000 ** (random(1000) / 1000)).toString(36)}x`;
const words = (count) => Array.from({ length: count }, word).join(' ');

let sent = 0;

/** A message of about 250 characters to one colleague. One in ten is on the long thread `epic`; the rest make threads of ten. */
export function nextNote(caller) {
  sent += 1;
  return {
    sender_name: NAMES[caller % NAMES.length],
    to: [NAMES[(caller + 1 + random(NAMES.length - 1)) % NAMES.length]],
    subject: words(5),
    body_md: `## Update\n- ${words(20)}\n- changed src/${word()}/${word()}.ts\n\n${words(18)} ${sent % 2 ? 'common' : ''}`,
    thread_id: sent % 10 === 0 ? 'epic' : `bd-${Math.floor(sent / 11)}`,
  };
}

export async function newTeam(server, key, names = NAMES) {
  const url = `${server.url}/v1/projects/${key}`;
  for (const name of names) await call(`${url}/agents`, { name });
  return { url, key, send: (caller = 0) => call(`${url}/messages`, nextNote(caller)) };
}

export const atLeast = (measure, unit, value, baseline, target) => ({
  measure,
  unit,
  value,
  baseline,
  target,
  bound: 'at least',
});
export const atMost = (measure, unit, value, baseline, target) => ({
  measure,
  unit,
  value,
  baseline,
  target,
  bound: 'at most',
});
