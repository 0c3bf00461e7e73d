import { selectNow } from '../db/clock.ts';
import type { Session } from '../db/session.ts';
import type { Handler } from '../projects/call.ts';
import { nestedProjects } from '../projects/nested.ts';
import { patternsIn } from '../projects/place.ts';
import { anchorsOf, clashesWith, toConflicts } from './conflicts.ts';
import { Keepers } from './queue/keepers.ts';
import { selectRivals } from './rivals.ts';

/** No agent has this name, so nothing that is held or waited for is its own. */
const NEWCOMER = '';

async function loadKeepers(session: Session, projectId: number, anchors: string[]): Promise<Keepers> {
  const now = await selectNow(session);
  return Keepers.load({ projectId, now, query: (query) => session.query(query) }, anchors);
}

/** Asks what a grant asks in `queue/admission.ts`, but takes no lock and moves no queue on. */
export const previewReservation: Handler<'preview_reservation'> = async ({ path }, call) => {
  const { db, project } = call;
  const patterns = await patternsIn(call, [path], undefined);
  const [nested, anchors] = [await nestedProjects(call), anchorsOf(patterns)];
  const [live, keepers] = await db.transaction((tx) =>
    Promise.all([selectRivals(tx, project.id, nested, anchors), loadKeepers(tx, project.id, anchors)]),
  );
  const request = { agentName: NEWCOMER, patterns, exclusive: true };
  const held = await clashesWith(request, live);
  const clashes = held.length > 0 ? held : await keepers.clashesOf(request);
  return { conflicts: await toConflicts(db, clashes, call.staleSeconds) };
};
