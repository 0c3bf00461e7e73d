import type { Reservation } from '@agent-mail/protocol';

/** Paths that one agent took together and held for the same time. Times are in milliseconds. */
export interface Bar {
  id: number;
  paths: string[];
  reason: string;
  exclusive: boolean;
  isLive: boolean;
  start: number;
  end: number;
  /** Its line within the lane. */
  line: number;
}

export interface Lane {
  agent: string;
  bars: Bar[];
  lines: number;
}

/** Past this, bars are drawn over one another rather than let one agent fill the page. */
export const MOST_LINES = 5;

function barsOf(reservations: Reservation[]): Bar[] {
  const bars = new Map<string, Bar>();
  for (const { id, path_pattern, reason, exclusive, created_ts, expires_ts, released_ts } of reservations) {
    const key = JSON.stringify([created_ts, released_ts ?? expires_ts, exclusive, reason]);
    const [start, end] = [Date.parse(created_ts), Date.parse(released_ts ?? expires_ts)];
    const bar = bars.get(key) ?? { id, paths: [], reason, exclusive, isLive: !released_ts, start, end, line: 0 };
    bar.paths.push(path_pattern);
    bars.set(key, bar);
  }
  return [...bars.values()].sort((a, b) => a.start - b.start);
}

/** A lane for each agent that held anything after `from`, with bars that overlap in time on separate lines. */
export function lanesOf(reservations: Reservation[], from: number): Lane[] {
  const recent = reservations.filter((row) => Date.parse(row.released_ts ?? row.expires_ts) > from);
  const agents = [...new Set(recent.map(({ agent_name }) => agent_name))].sort((a, b) => a.localeCompare(b));
  return agents.map((agent) => {
    const bars = barsOf(recent.filter(({ agent_name }) => agent_name === agent));
    const lineEnds: number[] = [];
    for (const bar of bars) {
      const free = lineEnds.findIndex((end) => end <= bar.start);
      bar.line = free >= 0 ? free : Math.min(lineEnds.length, MOST_LINES - 1);
      lineEnds[bar.line] = Math.max(lineEnds[bar.line] ?? 0, bar.end);
    }
    return { agent, bars, lines: lineEnds.length };
  });
}
