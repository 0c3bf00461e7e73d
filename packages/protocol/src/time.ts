/** UTC, RFC 3339, six decimals. The width is fixed, so instants compare as text. */
export type Instant = string;

/** The expiry of a lease that stands still while its owner waits for a person. */
export const PAUSED: Instant = '9999-12-31T23:59:59.000000Z';

export const isPaused = (expiry: Instant) => expiry === PAUSED;

/** Follows the holder's name, in place of "until" and a time. */
export const WHILE_PAUSED = 'with its lease paused until a person answers';

const TIME = /^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?(?:[Zz]|([+-])(\d\d)(?::?(\d\d))?)?)?$/;

function format(wholeSecondMs: number, micros: number): Instant {
  return `${new Date(wholeSecondMs).toISOString().slice(0, -5)}.${String(micros).padStart(6, '0')}Z`;
}

/** Reads a time of any precision or offset; with no zone it is UTC. Digits past the sixth are dropped. */
export function parseInstant(text: string): Instant | undefined {
  const match = TIME.exec(text.trim());
  if (!match) return undefined;
  const [, date, clock = '00:00', seconds = '00', fraction = '', sign, hours = '0', minutes = '0'] = match;
  const written = `${date}T${clock}:${seconds}`;
  const localMs = Date.parse(`${written}Z`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(localMs) || !new Date(localMs).toISOString().startsWith(written)) return undefined;
  if (Number(hours) > 23 || Number(minutes) > 59) return undefined;
  const offsetMs = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  const instant = format(localMs - offsetMs, Number(fraction.slice(0, 6).padEnd(6, '0')));
  return /^(?!0000)\d{4}-/.test(instant) ? instant : undefined;
}

export function addMicroseconds(instant: Instant, micros: number): Instant {
  const total = Number(instant.slice(20, 26)) + micros;
  const carried = Math.floor(total / 1e6);
  if (carried === 0) return `${instant.slice(0, 20)}${String(total).padStart(6, '0')}Z`;
  return format(Date.parse(`${instant.slice(0, 19)}Z`) + carried * 1000, total - carried * 1e6);
}

export function addSeconds(instant: Instant, seconds: number): Instant {
  return addMicroseconds(instant, Math.round(seconds * 1e6));
}

/** To the millisecond, and never below zero. */
export function secondsBetween(start: Instant, end: Instant): number {
  return Math.max(0, Date.parse(end) - Date.parse(start)) / 1000;
}

export function earlierOf(a: Instant, b: Instant): Instant {
  return [a, b].sort()[0] ?? a;
}

export function laterOf(a: Instant, b: Instant): Instant {
  return a > b ? a : b;
}
