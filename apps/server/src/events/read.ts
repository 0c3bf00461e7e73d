import { AgentMailError, type Output, type ProjectEvent } from '@agent-mail/protocol';
import { eq } from 'drizzle-orm';
import { selectAll } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { type EventRange, selectEvents } from './queries.ts';
import { projectLogs } from './tables.ts';

/** A filter may match few, so each query looks through only this many events. */
const EVENTS_IN_QUERY = 20_000;

/** The newest cursor, once `after` is known to be a place in this project's history. 0 is the start of what is kept. */
export async function checkCursor(session: Session, projectId: number, after: number): Promise<number> {
  const [log] = await session.query(selectAll().from(projectLogs).where(eq(projectLogs.project_id, projectId)));
  if (!log || log.deleted)
    throw new AgentMailError('project_not_found', 'The project has been deleted, and its events with it.');
  const { cursor: latest, pruned_cursor: pruned } = log;
  if (after > 0 && after < pruned) {
    throw new AgentMailError(
      'cursor_expired',
      `after is ${after}, but the events up to ${pruned} have been pruned. Read the state that you need afresh, and go on with after ${pruned}.`,
      { resume_cursor: pruned, latest_cursor: latest },
    );
  }
  if (after <= latest) return latest;
  throw new AgentMailError(
    'invalid_input',
    `after is ${after}, but this project's newest cursor is ${latest}. Pass a next_cursor that it gave you, or 0.`,
    { latest_cursor: latest },
  );
}

export async function readEventPage(
  session: Session,
  projectId: number,
  range: Omit<EventRange, 'through'>,
): Promise<Output<'read_events'>> {
  // The end is fixed first, so that the cursor can pass filtered-out events and still skip nothing.
  const through = await checkCursor(session, projectId, range.after);
  const rows: ProjectEvent[] = [];
  for (let after = range.after; after < through && rows.length <= range.limit; after += EVENTS_IN_QUERY) {
    const step = { after, through: Math.min(after + EVENTS_IN_QUERY, through), limit: range.limit + 1 - rows.length };
    rows.push(...(await selectEvents(session, projectId, { ...range, ...step })));
  }
  // A prune may have come meanwhile. It takes the oldest events first, so a lone query that found the next lost none.
  const isWhole = rows[0]?.cursor === range.after + 1 && through <= range.after + EVENTS_IN_QUERY;
  if (range.after < through && !isWhole) await checkCursor(session, projectId, range.after);
  const events = rows.slice(0, range.limit);
  const has_more = rows.length > range.limit;
  return { events, has_more, next_cursor: has_more ? (events.at(-1)?.cursor ?? range.after) : through };
}
