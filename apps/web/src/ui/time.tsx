import { isPaused } from '@agent-mail/protocol';
import { useNow } from '../state/clock.ts';
import { duration } from './wording.ts';

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const fullTime = (ts: string) => FULL.format(new Date(ts));

function Time({ ts, children }: { ts: string; children: string }) {
  return (
    <time dateTime={new Date(ts).toISOString()} title={fullTime(ts)}>
      {children}
    </time>
  );
}

/** The time of day for today, and the date for other days. */
export function When({ ts, withClock = false }: { ts: string; withClock?: boolean }) {
  const [then, now] = [new Date(ts), new Date(useNow())];
  if (then.toDateString() === now.toDateString()) return <Time ts={ts}>{CLOCK.format(then)}</Time>;
  const day = (then.getFullYear() === now.getFullYear() ? DAY : DATE).format(then);
  return <Time ts={ts}>{withClock ? `${day}, ${CLOCK.format(then)}` : day}</Time>;
}

export function Ago({ ts }: { ts: string }) {
  const ms = useNow() - Date.parse(ts);
  return <Time ts={ts}>{ms < 10_000 ? 'just now' : `${duration(ms)} ago`}</Time>;
}

export function Elapsed({ ts }: { ts: string }) {
  return <Time ts={ts}>{duration(useNow() - Date.parse(ts))}</Time>;
}

export function TimeLeft({ ts }: { ts: string }) {
  const ms = Date.parse(ts) - useNow();
  if (isPaused(ts)) return <span>paused until you answer</span>;
  return <Time ts={ts}>{`${duration(ms)} left`}</Time>;
}
