import { AgentMailError, type Conflict, isPaused, WHILE_PAUSED } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import { type Call, invoke } from '../tool.ts';
import type { OverridesByOperation } from './operation-tool.ts';

const REFUSED = 'Nothing was reserved, so do not edit these paths.';
const WAIT_FOR_MAIL = 'You get mail when they are free: do other work or wait in fetch_inbox, then ask again.';
const OTHER_OPTIONS = 'Ask again with wait_seconds or notify, ask for fewer paths, or mail the holder.';

/** A conflict is an answer for a model to act on, where an error would make it retry or give up. */
export function conflictIn(error: unknown): AgentMailError {
  if (error instanceof AgentMailError && error.code === 'reservation_conflict') return error;
  throw error;
}

/** A model would take the year 9999 in `expires_ts` to mean that the file is never freed. */
function sayIfPaused(conflicts: Conflict[] = []): string {
  const paused = conflicts.flatMap(({ holders }) => holders).find(({ expires_ts }) => isPaused(expires_ts));
  return paused ? ` ${paused.agent_name} holds on ${WHILE_PAUSED}.` : '';
}

export async function reserve(input: JsonObject, call: Call): Promise<JsonObject> {
  try {
    return await invoke('file_reservation_paths', input, call);
  } catch (error) {
    const { facts } = conflictIn(error);
    const next_step = `${REFUSED}${sayIfPaused(facts.conflicts as Conflict[])} ${facts.next_step ?? (input.notify ? WAIT_FOR_MAIL : OTHER_OPTIONS)}`;
    return { granted: [], ...facts, handovers: [], next_step };
  }
}

const ownReservations = { restrictedBy: ['paths', 'file_reservation_ids'], emptySelectsNone: true };

export const reservationOverrides = {
  file_reservation_paths: { run: async (input, call) => ({ value: await reserve(input, call) }) },
  renew_file_reservations: ownReservations,
  release_file_reservations: ownReservations,
} satisfies OverridesByOperation;
