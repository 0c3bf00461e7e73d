/** Granting and checking files, with what checkouts add: where the agent works, and which work it lacks there. */
import { type FilePath, setOfFiles, setOfPatterns } from '@agent-mail/paths';
import { mapGivingWay } from '../give-way.ts';
import type { Handler } from '../projects/call.ts';
import { filesIn, namesOf } from '../projects/place.ts';
import { heldTexts, patternOf } from '../reservations/conflicts.ts';
import { findHolders } from '../reservations/read.ts';
import { reservePaths } from '../reservations/reserve.ts';
import { holdersElsewhere } from './held-elsewhere.ts';
import { findUnmerged } from './unmerged.ts';
import type { Workplaces } from './workplaces.ts';

export interface NotesWorkplaces {
  workplaces: Workplaces;
}

export const reserveAndAdvise: Handler<'file_reservation_paths', NotesWorkplaces> = async (input, call) => {
  await call.workplaces.note(call, input.agent_name, input.project_key);
  const grant = await reservePaths(input, call);
  const paths = setOfPatterns(await mapGivingWay(grant.granted.flatMap(heldTexts), (text) => patternOf(text)));
  return { ...grant, ...(await findUnmerged(call, { agentName: input.agent_name, paths })) };
};

export const checkAndAdvise: Handler<'check_file_reservations', NotesWorkplaces> = async (input, call) => {
  const files = await filesIn(call, input.files, input.links);
  const conflicts = await findHolders(call, files, input.agent_name);
  // Only the hook sends its checkout here. Any other caller may be asking about someone else.
  if (!call.checkout) return { conflicts };
  if (input.agent_name) await call.workplaces.note(call, input.agent_name, input.project_key);
  const [elsewhere, advice] = await Promise.all([
    holdersElsewhere(call, conflicts),
    findUnmerged(call, { agentName: input.agent_name, paths: setOfFiles(files.flatMap(namesOf<FilePath>)) }),
  ]);
  return { conflicts, ...(elsewhere.length > 0 && { holders_elsewhere: elsewhere }), ...advice };
};
