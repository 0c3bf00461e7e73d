import { overlap } from '@agent-mail/paths';
import { addSeconds, type Handover } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import type { ProjectWrite } from '../events/project-write.ts';
import { COMPARING_BUDGET_MS, patternOf, type Wish } from './conflicts.ts';
import { nearAnchors } from './queries.ts';
import { type ReservationRow, reservations } from './tables.ts';

const REMEMBERED_SECONDS = 24 * 3600;
const MOST = 5;
/** Nearly every near row overlaps, so a short look is tried before a long one. */
const LOOKS = [10, 2000];

function selectEndedNear(tx: ProjectWrite, { agentName, patterns }: Wish, limit: number): Promise<ReservationRow[]> {
  const ended = nearAnchors(
    patterns.map(({ anchor }) => anchor),
    (anchorMatches) => sql`
      select * from ${reservations}
      where project_id = ${tx.projectId} and ${anchorMatches} and ever_exclusive and agent_name <> ${agentName}
        and released_ts > ${addSeconds(tx.now, -REMEMBERED_SECONDS)}
      order by released_ts desc limit ${limit}`,
  );
  return tx.query(sql`select * from (${ended}) ended order by released_ts desc, id desc limit ${limit}`);
}

/** Who else held overlapping paths exclusively of late, newest first. Expiries must have been settled. */
export async function findHandovers(tx: ProjectWrite, wish: Wish): Promise<Handover[]> {
  const deadline = performance.now() + COMPARING_BUDGET_MS / 4;
  const overlapsWish = (text: string) =>
    wish.patterns.some((pattern) => performance.now() < deadline && overlap(pattern, patternOf(text)) !== undefined);
  let found: Handover[] = [];
  for (const limit of wish.patterns.length > 0 ? LOOKS : []) {
    const rows = await selectEndedNear(tx, wish, limit);
    found = [];
    for (const { agent_name, path_pattern, reason, note, commit, released_ts } of rows) {
      if (!released_ts || !overlapsWish(path_pattern)) continue;
      if (found.push({ agent_name, path_pattern, reason, note, commit, released_ts }) === MOST) return found;
    }
    if (rows.length < limit) break;
  }
  return found;
}
