import { codeOf, foldCode, listFoldings } from './case-fold.ts';

export type CodeRange = readonly [first: number, last: number];

/** What one position of a name may hold. It is only ever asked about case-folded characters. */
export interface CharacterSet {
  /** Sorted and disjoint. */
  ranges: readonly CodeRange[];
  /** A member that reads well in an example, if it has one. */
  sample: number | undefined;
}

export const DOT = codeOf('.');
export const SLASH = codeOf('/');
export const FILLER = codeOf('x');

const LAST_CODE = 0x10ffff;
const SAMPLES = Array.from('xabcdefghijklmnopqrstuvwyz0123456789_-', codeOf);
const NEVER_IN_A_NAME: CodeRange[] = [
  [0, 0],
  [SLASH, SLASH],
  [0xd800, 0xdfff],
];

export const EVERY_CHARACTER = characterSet([], true);

export function characterSet(listed: readonly CodeRange[], negated: boolean): CharacterSet {
  const members = merge([...listed, ...foldedMembers(listed)]);
  const ranges = complement(merge([...(negated ? members : complement(members)), ...NEVER_IN_A_NAME]));
  return { ranges, sample: SAMPLES.find((code) => includes(ranges, code)) };
}

export function includes(ranges: readonly CodeRange[], code: number): boolean {
  for (let low = 0, high = ranges.length - 1; low <= high; ) {
    const middle = (low + high) >> 1;
    const range = ranges[middle];
    if (!range || code < range[0]) high = middle - 1;
    else if (code > range[1]) low = middle + 1;
    else return true;
  }
  return false;
}

/** A character in both sets. It is a dot only when nothing else is, since `.` and `..` are no names. */
export function sharedCharacter(a: CharacterSet, b: CharacterSet): number | undefined {
  if (a.sample !== undefined && includes(b.ranges, a.sample)) return a.sample;
  if (b.sample !== undefined && includes(a.ranges, b.sample)) return b.sample;
  let lastResort: number | undefined;
  for (let i = 0, j = 0; ; ) {
    const left = a.ranges[i];
    const right = b.ranges[j];
    if (!left || !right) return lastResort;
    for (let code = Math.max(left[0], right[0]); code <= Math.min(left[1], right[1]); code++) {
      if (foldCode(code) !== code) continue;
      if (code !== DOT && isPrintable(code)) return code;
      if (lastResort === undefined || lastResort === DOT) lastResort = code;
    }
    if (left[1] < right[1]) i++;
    else j++;
  }
}

function isPrintable(code: number): boolean {
  return code > 0xa0 || (code > 0x20 && code < 0x7f && code !== codeOf('\\'));
}

/** The folded forms of the members, where those lie outside the ranges. */
function foldedMembers(ranges: readonly CodeRange[]): CodeRange[] {
  const added: CodeRange[] = [];
  for (const [first, last] of ranges) {
    const foldings =
      first === last ? [{ code: first, folded: foldCode(first) }] : listFoldings(last < 0x80 ? 'ascii' : 'unicode');
    for (const { code, folded } of foldings) {
      if (code >= first && code <= last && (folded < first || folded > last)) added.push([folded, folded]);
    }
  }
  return added;
}

function merge(ranges: readonly CodeRange[]): CodeRange[] {
  const merged: [number, number][] = [];
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

function complement(ranges: readonly CodeRange[]): CodeRange[] {
  const gaps: CodeRange[] = [];
  let next = 0;
  for (const [first, last] of ranges) {
    if (first > next) gaps.push([next, first - 1]);
    next = last + 1;
  }
  return next <= LAST_CODE ? [...gaps, [next, LAST_CODE]] : gaps;
}
