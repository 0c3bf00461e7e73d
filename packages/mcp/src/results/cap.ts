import { LIMITS, shorten } from '@agent-mail/protocol';
import { jsonLength } from '../json.ts';
import type { Caller } from '../tool.ts';

/** How large a result may be. */
export interface Cap {
  room: number;
  /** Of the value's JSON, in the unit of `room`. */
  sizeOf(value: unknown): number;
}

/** What may join a result after it has been fitted. */
export const NOTE_ROOM = { warning: 1200, notice: 500, paging: 300 };

const FOR_NOTES = NOTE_ROOM.warning + NOTE_ROOM.notice + NOTE_ROOM.paging;

const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** Hosts count bytes, and hide or cut a result that has too many. Programs were promised characters. */
export const HOST_CAP: Cap = { room: LIMITS.toolResultSize - FOR_NOTES, sizeOf: jsonBytes };
const PROGRAM_CAP: Cap = { ...HOST_CAP, sizeOf: jsonLength };
const BRIEF_CAP: Cap = { ...HOST_CAP, room: LIMITS.briefResultBytes - FOR_NOTES };

export function capFor({ isBrief, isScript, isCommand }: Omit<Caller, 'client'>): Cap {
  if (isBrief) return BRIEF_CAP;
  return isScript || isCommand ? PROGRAM_CAP : HOST_CAP;
}

export const withRoom = (cap: Cap, room: number): Cap => ({ ...cap, room: Math.floor(room) });

/** The largest number up to `most` that `fits`, or else 1. */
export function largestThat(fits: (size: number) => boolean, most: number): number {
  let [low, high] = [1, most + 1];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

export function shortenTo(text: string, { room, sizeOf }: Cap): string {
  if (sizeOf(text) <= room) return text;
  return shorten(
    text,
    largestThat((length) => sizeOf(shorten(text, length)) <= room, room),
  );
}
