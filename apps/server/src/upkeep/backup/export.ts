import { AgentMailError } from '@agent-mail/protocol';
import type { Database } from '../../db/database.ts';
import { version } from '../../installation.ts';
import { PARTS } from './contents.ts';
import { Chain, FORMAT, FORMAT_VERSION, type Header } from './format.ts';
import { withSnapshot } from './snapshot.ts';

/** Writes every project, or one, a page at a time. The trailer comes only after every row. */
export function writeExport(
  db: Database,
  projectId: number | undefined,
  write: (text: string) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  return withSnapshot(db, projectId, async ({ taken_ts, last_ids, nextPage }) => {
    const chain = new Chain();
    const header: Header = {
      format: FORMAT,
      version: FORMAT_VERSION,
      server_version: version,
      exported_ts: taken_ts,
      last_ids,
    };
    await write(chain.line(header));

    const rows: Record<string, number> = {};
    for (const part of PARTS) {
      let count = 0;
      for (let page = await nextPage(part); page.length > 0; page = await nextPage(part)) {
        if (signal.aborted) throw new AgentMailError('unavailable', 'The export was given up when its caller left.');
        await write(page.map((row) => chain.line({ table: part.name, row })).join(''));
        count += page.length;
      }
      rows[part.name] = count;
    }
    await write(chain.line({ end: true, rows }));
  });
}
