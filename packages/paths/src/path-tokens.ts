import type { Glob } from './globs.ts';
import { isLiteral, type Token, tokenize } from './segment.ts';

/** Zero or more whole segments. */
export const ANY_SEGMENTS = '<**>';
/** The '/' after a wildcard-free segment. */
export const SPELLED_SLASH = '<spelled/>';
/** The '/' after any other segment. */
export const WILD_SLASH = '<wild/>';
/** The end of a wildcard-free path with an extension: a file, unless the other side spells it out as a folder. */
export const FILE_OR_SPELLED_FOLDER = '<file/>';

/** A glob as one run of tokens, for paths that have '/' after every segment. */
export function pathTokens({ segments, folder }: Glob): Token[] {
  const tokens: Token[] = [];
  let wildcardFree = true;
  // A final `**` stands for at least one segment, which is `*` as a folder.
  const endsOpen = segments.length === 0 || segments.at(-1) === '**';
  for (const segment of endsOpen ? [...segments.slice(0, -1), '*'] : segments) {
    if (segment === '**') {
      if (tokens.at(-1) !== ANY_SEGMENTS) tokens.push(ANY_SEGMENTS);
      wildcardFree = false;
      continue;
    }
    const own = tokenize(segment);
    const spelled = own.every(isLiteral);
    tokens.push(...own, spelled ? SPELLED_SLASH : WILD_SLASH);
    wildcardFree &&= spelled;
  }
  if (folder) tokens.push(ANY_SEGMENTS);
  else if (wildcardFree) tokens.splice(-1, 1, FILE_OR_SPELLED_FOLDER);
  return tokens;
}
