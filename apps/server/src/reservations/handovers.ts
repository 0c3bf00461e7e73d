import { type Pattern, setOfPatterns } from '@agent-mail/paths';
import { addSeconds, type Handover } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import { prepare } from '../db/query.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { namesOf } from '../projects/place.ts';
import { anchorsOf, heldTexts, patternOf, type ReservationRequest } from './conflicts.ts';
import { anchorValues, nearAnchors } from './queries.ts';
import { type ReservationRow, reservations } from './tables.ts';

const REMEMBERED_SECONDS = 24 * 3600;
const MOST = 5;
/** How many of the latest ended reservations near the paths are read. */
const MOST_READ = 2000;
/** Handovers are advice, so those that would take longer to find are left out. */
const COMPARING_MS = 200;

// An agent's repeats of one pattern count once, unless they name different commits.
const endedNear = prepare<ReservationRow>(sql`
  select distinct on (agent_name, path_pattern, commit) * from (select * from (${nearAnchors(
    (anchorMatches) => sql`
      select * from ${reservations}
      where project_id = ${sql.placeholder('projectId')} and ${anchorMatches} and ever_exclusive
        and agent_name <> ${sql.placeholder('agentName')} and released_ts > ${sql.placeholder('since')}
      order by released_ts desc limit ${sql.placeholder('limit')}`,
  )}) ended
  order by released_ts desc, id desc limit ${sql.placeholder('limit')}) latest
  order by agent_name, path_pattern, commit, released_ts desc, id desc`);

function selectEndedNear(tx: ProjectWrite, { agentName, patterns }: ReservationRequest) {
  const since = addSeconds(tx.now, -REMEMBERED_SECONDS);
  const anchors = anchorValues(anchorsOf(patterns));
  return tx.query(endedNear({ projectId: tx.projectId, agentName, since, limit: MOST_READ, ...anchors }));
}

const newestFirst = (a: ReservationRow, b: ReservationRow) =>
  (b.released_ts ?? '').localeCompare(a.released_ts ?? '') || b.id - a.id;

/** Who else held overlapping paths exclusively of late, newest first. Expiries must have been settled. */
export async function findHandovers(tx: ProjectWrite, request: ReservationRequest): Promise<Handover[]> {
  if (request.patterns.length === 0) return [];
  const ended = (await selectEndedNear(tx, request)).sort(newestFirst);
  const deadline = performance.now() + COMPARING_MS;
  const wanted = setOfPatterns(request.patterns.flatMap(namesOf<Pattern>));
  const overlapsRequest = (text: string) => performance.now() < deadline && wanted.overlaps(patternOf(text));

  // Each agent's latest comes before anyone's second, so that one busy agent cannot crowd out the others.
  const firsts = new Map<string, ReservationRow>();
  const further: ReservationRow[] = [];
  for (const row of ended) {
    const isFirst = !firsts.has(row.agent_name);
    if ((isFirst ? firsts.size : further.length) === MOST || !heldTexts(row).some(overlapsRequest)) continue;
    if (isFirst) firsts.set(row.agent_name, row);
    else further.push(row);
  }
  return [...firsts.values(), ...further]
    .slice(0, MOST)
    .sort(newestFirst)
    .map(({ agent_name, path_pattern, reason, note, commit, branch, released_ts, expires_ts }) => ({
      agent_name,
      path_pattern,
      reason,
      note,
      commit,
      ...(branch && { branch }),
      released_ts: released_ts ?? expires_ts,
    }));
}

/** Takes the commit out of the handovers that a task's owner left at `releasedTs`, and says why in their notes. */
export function retractHandovers(tx: ProjectWrite, taskId: number, releasedTs: SQL, why: string): void {
  tx.queue(sql`
    update ${reservations} set commit = null, branch = null, note = concat_ws(' ', ${why}::text, note)
    where project_id = ${tx.projectId} and task_id = ${taskId} and released_ts = ${releasedTs}`);
}
