import {
  AnchorIndex,
  covers,
  type Effort,
  type FilePath,
  fileOfName,
  overlap,
  type Pattern,
  parsePattern,
  patternUnder,
} from '@agent-mail/paths';
import { AgentMailError, type Conflict, isPaused, nameKey, quote, shorten, WHILE_PAUSED } from '@agent-mail/protocol';
import { LRUCache } from 'lru-cache';
import { Roster } from '../agents/roster.ts';
import type { Session } from '../db/session.ts';
import { giveWay } from '../give-way.ts';
import type { NestedProject } from '../projects/nested.ts';
import { namesOf, type WithTargets } from '../projects/place.ts';
import { partyOf } from './party.ts';
import { presentReservation } from './queries.ts';
import type { ReservationRow } from './tables.ts';

/** `**` may meet ten thousand reservations; this many say enough. */
export const MOST_HOLDERS = 50;
/** Past this many in one answer, each further path gets one holder, with its reason cut short. */
const HOLDERS_IN_FULL = 500;
const SHORT_REASON = 100;

/** About two seconds. Ordinary calls need milliseconds, and contrived patterns could take minutes. */
const MOST_STEPS = 100_000_000;
/** Others are let in after this many steps, as far as one pair allows. */
const STEPS_AT_ONCE = 20_000;
/** To parse and compile one character of a pattern's alternative. */
const STEPS_OF_PARSING = 10;
/** To put one candidate in its place among the others. */
const STEPS_OF_LISTING = 5;

const parsed = new LRUCache<string, Pattern>({
  maxSize: 200_000,
  sizeCalculation: (pattern, text) => text.length * pattern.alternatives + 1,
  memoMethod: (text) => parsePattern(text),
});

/** The pattern of a stored, cleaned text. */
export const patternOf = (text: string): Pattern => parsed.memo(text);

/** Every pattern that a reservation holds: its own, and those that it reaches through symlinks. */
export function heldTexts({
  path_pattern,
  also_covers,
}: {
  path_pattern: string;
  also_covers?: string[] | null;
}): string[] {
  return [path_pattern, ...(also_covers ?? [])];
}

/** A live reservation. `nested` is set if it is another project's, and `waiting` if it is a wait that comes first. */
export type HeldRow = ReservationRow & { nested?: NestedProject; waiting?: true };

/** A path that was asked for, and the reservations in its way. */
export interface Clash {
  path: string;
  holders: { row: HeldRow; example: string }[];
}

/** How what is wanted, a pattern or a file, is compared with a held pattern. */
interface Comparison<Wanted> {
  /** A path that the two share, if there is one. */
  exampleOf(wanted: Wanted, held: Pattern, effort: Effort): string | undefined;
  under(folder: string, wanted: Wanted): Wanted | undefined;
}

export const OF_PATTERNS: Comparison<Pattern> = { exampleOf: overlap, under: patternUnder };

export const OF_FILES: Comparison<FilePath> = {
  exampleOf: (file, held, effort) => (covers(held, file, effort) ? file.text : undefined),
  under: (folder, { text }) => fileOfName(`${folder}/${text}`),
};

/**
 * The held names, indexed. Two nested projects are compared in the names of the outer one, so each index comes with
 * the folder that goes before a wanted name: '' unless the project around this one holds the rows.
 */
function indexesOf(held: HeldRow[], effort: Effort) {
  const byFolder = new Map<string, [string, { row: HeldRow; name: () => Pattern }][]>();
  for (const row of held) {
    const { nested } = row;
    const folder = nested?.lies === 'around' ? nested.folder : '';
    const entries = byFolder.get(folder) ?? [];
    byFolder.set(folder, entries);
    // The usual row is not even parsed until a wanted name comes near it.
    if (!row.also_covers && nested?.lies !== 'inside') {
      let pattern: Pattern | undefined;
      const name = () => {
        if (!pattern) effort.steps += row.path_pattern.length * row.alternatives * STEPS_OF_PARSING;
        pattern ??= patternOf(row.path_pattern);
        return pattern;
      };
      entries.push([row.anchor, { row, name }]);
      continue;
    }
    for (const own of heldTexts(row).map(patternOf)) {
      const name = nested?.lies === 'inside' ? patternUnder(nested.folder, own) : own;
      if (name) entries.push([name.anchor, { row, name: () => name }]);
    }
  }
  return [...byFolder].map(([folder, entries]) => ({ folder, index: new AnchorIndex(entries) }));
}

type Named = { text: string; anchor: string };

/** Gives up, with undefined, once it has taken more than `mostSteps`. Other requests are let in meanwhile. */
export async function findClashesWithin<Wanted extends Named>(
  mostSteps: number,
  wanted: WithTargets<Wanted>[],
  held: HeldRow[],
  { exampleOf, under }: Comparison<Wanted>,
): Promise<Clash[] | undefined> {
  const effort: Effort = { steps: 0 };
  const indexes = indexesOf(held, effort);
  const candidatesFor = (own: Wanted) =>
    indexes.flatMap(({ folder, index }) => {
      const asked = folder ? under(folder, own) : own;
      return asked ? index.candidates(asked.anchor).map((entry) => ({ asked, entry })) : [];
    });
  const clashes: Clash[] = [];
  let listed = 0;
  let nextPause = STEPS_AT_ONCE;
  for (const one of wanted) {
    const inFull = listed < HOLDERS_IN_FULL;
    const holders: Clash['holders'] = [];
    const candidates = namesOf<Wanted>(one)
      .flatMap(candidatesFor)
      .sort((a, b) => a.entry.row.id - b.entry.row.id);
    effort.steps += candidates.length * STEPS_OF_LISTING;
    for (const {
      asked,
      entry: { row, name },
    } of candidates) {
      if (effort.steps > mostSteps) return undefined;
      if (effort.steps > nextPause) {
        await giveWay();
        nextPause = effort.steps + STEPS_AT_ONCE;
      }
      const example = holders.at(-1)?.row.id === row.id ? undefined : exampleOf(asked, name(), effort);
      if (example === undefined) continue;
      holders.push({ row: inFull ? row : { ...row, reason: shorten(row.reason, SHORT_REASON) }, example });
      if (!inFull || holders.length === MOST_HOLDERS) break;
    }
    listed += holders.length;
    if (holders.length > 0) clashes.push({ path: one.text, holders });
  }
  return clashes;
}

export async function findClashes<Wanted extends Named>(
  wanted: WithTargets<Wanted>[],
  held: HeldRow[],
  comparison: Comparison<Wanted>,
): Promise<Clash[]> {
  const clashes = await findClashesWithin(MOST_STEPS, wanted, held, comparison);
  if (clashes) return clashes;
  throw new AgentMailError(
    'too_large',
    'Comparing these paths with those held takes too long. Send fewer or simpler ones.',
  );
}

/** What an agent asks to hold. */
export interface ReservationRequest {
  agentName: string;
  patterns: WithTargets<Pattern>[];
  exclusive: boolean;
  /** Set if it is for a named lock, and not for files. */
  lock?: { name: string; run?: string };
  /** Set if it is for the files of this task. */
  taskId?: number;
}

/** The anchors of every name of these patterns or files. */
export function anchorsOf(paths: WithTargets<{ anchor: string }>[]): string[] {
  return paths.flatMap(namesOf).map(({ anchor }) => anchor);
}

/** An agent is known by the same name in a nested project, where it may have registered in another letter case. */
export function isHeldBy(row: Pick<HeldRow, 'agent_name' | 'nested'>, agentName: string | undefined): boolean {
  return row.nested ? nameKey(row.agent_name) === nameKey(agentName ?? '') : row.agent_name === agentName;
}

type Holder = Pick<HeldRow, 'agent_name' | 'nested' | 'run'>;

export function isOwn({ agentName, lock }: Pick<ReservationRequest, 'agentName' | 'lock'>, row: Holder): boolean {
  return isHeldBy(row, agentName) && partyOf(agentName, row.run) === partyOf(agentName, lock?.run);
}

/** Whether the request and another's hold or wait rule each other out where their patterns overlap. */
export function excludes(request: ReservationRequest, row: Holder & Pick<HeldRow, 'exclusive' | 'is_lock'>): boolean {
  return row.is_lock === (request.lock !== undefined) && (request.exclusive || row.exclusive) && !isOwn(request, row);
}

export function clashesWith(request: ReservationRequest, live: HeldRow[]): Promise<Clash[]> {
  const rivals = live.filter((row) => excludes(request, row));
  return findClashes(request.patterns, rivals, OF_PATTERNS);
}

/** Whether `findClashes` has listed every reservation that is in the way. */
export function listsAll(clashes: Clash[]): boolean {
  const counts = clashes.map(({ holders }) => holders.length);
  return counts.every((count) => count < MOST_HOLDERS) && counts.reduce((a, b) => a + b, 0) < HOLDERS_IN_FULL;
}

export function holderNames(clashes: Clash[]): string[] {
  return [...new Set(clashes.flatMap(({ holders }) => holders.map(({ row }) => row.agent_name)))];
}

export async function toConflicts(session: Session, clashes: Clash[], staleSeconds: number): Promise<Conflict[]> {
  if (clashes.length === 0) return [];
  const projectIds = new Set(clashes.flatMap(({ holders }) => holders.map(({ row }) => row.project_id)));
  const rosters = new Map<number, Roster>();
  for (const id of projectIds) rosters.set(id, await Roster.load(session, id, holderNames(clashes), staleSeconds));
  return clashes.map(({ path, holders }) => ({
    path,
    holders: holders.map(({ row, example }) => ({
      ...presentReservation(row),
      example,
      ...(row.waiting && { waiting: true as const }),
      liveness: rosters.get(row.project_id)?.find(row.agent_name)?.liveness ?? 'retired',
      ...(row.nested && { project_key: row.nested.key }),
    })),
  }));
}

/** `explainRefusal` adds the next step. */
export function conflictError(conflicts: Conflict[], facts = {}): AgentMailError {
  const lines = conflicts.slice(0, 3).flatMap(({ path, holders }) =>
    holders.slice(0, 1).map(({ agent_name, path_pattern, expires_ts, reason, project_key, waiting }) => {
      const where = project_key ? ` in the project ${quote(project_key)}` : '';
      const why = reason ? ` (${quote(shorten(reason, 80))})` : '';
      const until = isPaused(expires_ts) ? WHILE_PAUSED : `until ${expires_ts}`;
      return `${quote(path)} overlaps ${quote(path_pattern)}, ${waiting ? 'kept for' : 'held by'} ${agent_name}${where} ${until}${why}.`;
    }),
  );
  return new AgentMailError('reservation_conflict', `Nothing was granted: ${lines.join(' ')}`, {
    conflicts,
    ...facts,
  });
}
