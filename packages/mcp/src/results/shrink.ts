import { LIMITS } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import { type Cap, largestThat } from './cap.ts';
import { cutRecord } from './cut-record.ts';

/** Lists and texts are cut together, one row for this many characters, so that neither takes all the room. */
const CHARACTERS_PER_ROW = 20;

/** `value` within the cap: itself if it fits, or else the most of it that does, flagged. */
export function shrink(value: JsonObject, { room, sizeOf }: Cap): JsonObject {
  if (sizeOf(value) <= room) return value;
  const cutTo = (length: number, listEveryConflict: boolean) => ({
    ...cutRecord(value, {
      // Ids, names and tokens are never longer than this, so they stay whole.
      characters: Math.max(length, LIMITS.idCharacters),
      rows: Math.ceil(length / CHARACTERS_PER_ROW),
      listEveryConflict,
    }),
    truncated: true,
  });
  const listEveryConflict = sizeOf(cutTo(1, true)) <= room;
  return cutTo(
    largestThat((length) => sizeOf(cutTo(length, listEveryConflict)) <= room, room),
    listEveryConflict,
  );
}
