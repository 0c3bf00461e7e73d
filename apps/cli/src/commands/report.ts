import { parseInstant } from '@agent-mail/protocol';
import { CommandError } from '../exit-codes.ts';
import { quoted } from '../output/phrases.ts';
import { print } from '../output/print.ts';
import { duration } from './common-options.ts';
import { type CommonOptions, openSession } from './session.ts';

/** A bare number is refused: `12` is meant as hours, and other flags would read it as seconds. */
function startOfPeriod(text: string): string {
  if (/^\d{1,9}[smhd]$/.test(text)) return new Date(Math.max(0, Date.now() - duration(text) * 1000)).toISOString();
  const time = parseInstant(text);
  if (time) return time;
  throw new CommandError(
    `--since ${quoted(text)} is no length or time. Write it like 90m, 12h, 3d or 2026-01-31T18:00+01:00.`,
  );
}

export async function runReport(options: CommonOptions & { since: string; thread?: string }): Promise<void> {
  const since_ts = startOfPeriod(options.since);
  const { client, project_key, show } = await openSession(options);
  show(await client.read_report({ project_key, since_ts, thread_id: options.thread }), ({ markdown }) =>
    print(markdown),
  );
}
