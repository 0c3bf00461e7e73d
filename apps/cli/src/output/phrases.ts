import { type Conflict, isPaused, shorten, WHILE_PAUSED } from '@agent-mail/protocol';
import { safeJson } from './safe-text.ts';

export { count, someOf } from '@agent-mail/protocol';

/** Someone's text as a JSON string: on one line, and with no way to end its own quotation. */
export const quoted = (text: string, length = 200) => safeJson(shorten(text, length));

export const utcTime = (instant: string) => `${instant.slice(0, 10)} ${instant.slice(11, 19)} UTC`;

/** Such as "5m" or "2h". */
export function roughly(seconds: number): string {
  const size = Math.abs(seconds);
  const [unit, length] =
    size < 90 ? ['s', 1] : size < 5400 ? ['m', 60] : size < 172_800 ? ['h', 3600] : (['d', 86_400] as const);
  return `${Math.round(size / length)}${unit}`;
}

/** Such as "5m ago" or "in 2h". */
export function fromNow(instant: string): string {
  const seconds = (Date.parse(instant) - Date.now()) / 1000;
  return seconds > 0 ? `in ${roughly(seconds)}` : `${roughly(seconds)} ago`;
}

/** Each agent waits for the next. */
export const describeCycle = (cycle: string[]) => [...cycle, cycle[0]].join(' -> ');

/** One line for each holder of each path, up to `most`. */
export function describeConflicts(conflicts: Conflict[], most: number): string[] {
  const pairs = conflicts.flatMap(({ path, holders }) => holders.map((holder) => ({ path, ...holder })));
  const lines = pairs
    .slice(0, most)
    .map(({ path, agent_name, liveness, path_pattern, expires_ts, reason, project_key, waiting }) => {
      const holder = liveness === 'active' ? agent_name : `${agent_name} (${liveness})`;
      const where = project_key ? ` in the project ${quoted(project_key)}` : '';
      const pattern = path_pattern === path ? where : ` as ${quoted(path_pattern)}${where}`;
      if (waiting) return `${quoted(path)} is kept for ${holder}${pattern}, who does not hold it yet but asked first`;
      const why = reason ? `reason: ${quoted(reason)}` : 'no reason given';
      const until = isPaused(expires_ts) ? WHILE_PAUSED : `until ${utcTime(expires_ts)} (${fromNow(expires_ts)})`;
      return `${quoted(path)} is reserved by ${holder}${pattern} ${until}; ${why}`;
    });
  return pairs.length > most ? [...lines, `and ${pairs.length - most} more`] : lines;
}
