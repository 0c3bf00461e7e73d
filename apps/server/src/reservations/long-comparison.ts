/**
 * Keeps a long comparison of paths out of the project's lock, which on the embedded engine is everyone's. The write that
 * meets one is undone, the comparison is made outside, and the write is tried again. It then compares only the
 * reservations that have come meanwhile.
 */

import { groupBy } from '@agent-mail/protocol';
import type { Call } from '../projects/call.ts';
import {
  type Clash,
  excludes,
  findClashes,
  findClashesWithin,
  type HeldRow,
  listsAll,
  MOST_HOLDERS,
  OF_PATTERNS,
  type ReservationRequest,
} from './conflicts.ts';

/** About 40 ms. */
const STEPS_UNDER_LOCK = 2_000_000;
/** After this many tries a write compares under the lock, so that a stream of grants cannot starve it. */
const MOST_UNDONE = 3;

/** The clashes with the reservations whose keys are in `compared`. */
interface Findings {
  compared: Set<string>;
  clashes: Clash[];
}

const NONE: Findings = { compared: new Set(), clashes: [] };

/** The same for as long as a reservation holds the same names. */
const keyOf = ({ id, also_covers, nested }: HeldRow) => JSON.stringify([id, also_covers, nested?.folder]);

/** What still holds among these rivals. A list that was cut short may have left out who is in the way now. */
function stillTrue({ compared, clashes }: Findings, rivals: Map<string, HeldRow>): Findings {
  const hasLost = clashes.some(({ holders }) => holders.some(({ row }) => !rivals.has(keyOf(row))));
  if (hasLost && !listsAll(clashes)) return NONE;
  const remaining = clashes.map(({ path, holders }) => ({
    path,
    holders: holders.flatMap(({ row, example }) => {
      const current = rivals.get(keyOf(row));
      // The reason may have been shortened for the answer.
      return current ? [{ row: { ...current, reason: row.reason }, example }] : [];
    }),
  }));
  return { compared, clashes: remaining };
}

function inOrderOf({ patterns }: ReservationRequest, clashes: Clash[]): Clash[] {
  const byPath = groupBy(clashes, ({ path }) => path);
  return patterns.flatMap(({ text }) => {
    const holders = (byPath.get(text) ?? []).flatMap((clash) => clash.holders).slice(0, MOST_HOLDERS);
    return holders.length > 0 ? [{ path: text, holders }] : [];
  });
}

class TooLongUnderLock extends Error {
  readonly compare: () => Promise<Findings>;

  constructor(compare: () => Promise<Findings>) {
    super('The comparison is too long for the lock.');
    this.compare = compare;
  }
}

/** For the attempts of one call, which all ask for the same patterns. */
export class LongComparison {
  #findings = NONE;
  #undone = 0;

  /** Like `clashesWith`, within a write of the call that `around` gives. */
  clashesWith = async (request: ReservationRequest, live: HeldRow[]): Promise<Clash[]> => {
    const rivals = new Map(live.filter((row) => excludes(request, row)).map((row) => [keyOf(row), row]));
    const known = stillTrue(this.#findings, rivals);
    const fresh = [...rivals].flatMap(([key, row]) => (known.compared.has(key) ? [] : [row]));
    const withKnown = (found: Clash[]) => inOrderOf(request, [...known.clashes, ...found]);
    const compareAll = () => findClashes(request.patterns, fresh, OF_PATTERNS).then(withKnown);
    if (this.#undone === MOST_UNDONE) return compareAll();

    const found = await findClashesWithin(STEPS_UNDER_LOCK, request.patterns, fresh, OF_PATTERNS);
    if (found) return withKnown(found);
    throw new TooLongUnderLock(async () => ({ compared: new Set(rivals.keys()), clashes: await compareAll() }));
  };

  /** The call, with a `write` that starts again after a long comparison. */
  around(call: Call): Call {
    const write: Call['write'] = async (work, checkReplay) => {
      for (this.#undone = 0; ; this.#undone += 1) {
        try {
          return await call.write(work, checkReplay);
        } catch (error) {
          if (!(error instanceof TooLongUnderLock)) throw error;
          this.#findings = await error.compare();
        }
      }
    };
    return { ...call, write };
  }
}
