import { codeOf } from './case-fold.ts';
import type { CodeRange } from './character-set.ts';
import { removeEscapes } from './escapes.ts';

/** One literal character, one of the named tokens, or the whole text of a character class. */
export type Token = string;

export const ANY_CHARACTER = '<?>';
export const ANY_CHARACTERS = '<*>';

export function isClass(token: Token): boolean {
  return token.length > 1 && token.startsWith('[');
}

/** A literal is one code point, so at most two UTF-16 units; every other token is longer. */
export function isLiteral(token: Token): boolean {
  return token.length <= 2;
}

/** Reads one brace-free segment other than `**`. */
export function tokenize(segment: string): Token[] {
  const tokens: Token[] = [];
  let mayClose = true;
  for (let at = 0; at < segment.length; ) {
    const close = mayClose && segment[at] === '[' ? findClosingBracket(segment, at) : undefined;
    if (close !== undefined) {
      const group = segment.slice(at, close + 1);
      if (at > 0 || parseClass(group).onlyRanges) tokens.push(group);
      else tokens.push(...removeEscapes(group));
      at = close + 1;
      continue;
    }
    if (segment[at] === '[') mayClose = false;
    if (segment[at] === '\\') at++;
    const character = segment.slice(at, at + ((segment.codePointAt(at) ?? 0) > 0xffff ? 2 : 1));
    if (character !== '*') tokens.push(character === '?' ? ANY_CHARACTER : character);
    else if (tokens.at(-1) !== ANY_CHARACTERS) tokens.push(ANY_CHARACTERS);
    at += character.length;
  }
  return tokens;
}

function findClosingBracket(segment: string, open: number): number | undefined {
  const first = segment[open + 1] === '!' || segment[open + 1] === '^' ? open + 2 : open + 1;
  for (let at = first; at < segment.length; at++) {
    if (segment[at] === '\\') at++;
    else if (segment[at] === ']' && at > first) return at;
  }
  return undefined;
}

export function parseClass(group: string): { negated: boolean; ranges: CodeRange[]; onlyRanges: boolean } {
  const negated = group[1] === '!' || group[1] === '^';
  const ranges: CodeRange[] = [];
  let onlyRanges = true;
  for (const [, from = '', to] of removeEscapes(group.slice(negated ? 2 : 1, -1)).matchAll(/(.)(?:-(.))?/gsu)) {
    const range = [codeOf(from), codeOf(to ?? from)] as const;
    if (range[0] <= range[1]) ranges.push(range);
    if (to === undefined || range[0] > range[1]) onlyRanges = false;
  }
  return { negated, ranges, onlyRanges };
}

export function isWildcardFree(segment: string): boolean {
  return !/[*?[]/.test(segment) || tokenize(segment).every(isLiteral);
}

/** Gives `\[id\]` and `[id]` one spelling, since they are one pattern. */
export function dropNeedlessBracketEscapes(segment: string): string {
  if (!segment.includes('\\')) return segment;
  const bare = segment.replace(/\\([[\]])/g, '$1');
  return bare === segment || tokenize(bare).join('/') === tokenize(segment).join('/') ? bare : segment;
}
