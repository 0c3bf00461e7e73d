import { automatonOf } from './automaton.ts';
import { expandGlobs, readSource, type Source } from './globs.ts';
import { PathError } from './path-error.ts';
import { describePattern, type Pattern } from './pattern.ts';
import type { Place } from './place.ts';
import { spell } from './spelling.ts';

/** The most brace expansions in one call, and the most that one agent may hold. */
export const MAX_EXPANSIONS = 2000;

export function cleanPattern(input: string, place: Place): Pattern {
  return cleanSource(readSource(input, place), place);
}

/** One pattern per input, in order. The total is checked before anything is expanded. */
export function cleanPatterns(inputs: readonly string[], place: Place): Pattern[] {
  let expansions = 0;
  const sources = inputs.map((input) => {
    const source = readSource(input, place);
    expansions += source.braces.count;
    if (expansions <= MAX_EXPANSIONS) return source;
    throw new PathError(
      'too_large',
      input,
      'takes this call past 2,000 patterns, counting each brace alternative. Name folders or use wildcards.',
    );
  });
  return sources.map((source) => cleanSource(source, place));
}

function cleanSource(source: Source, place: Place): Pattern {
  const globs = expandGlobs(source, place);
  const pattern = describePattern(spell(source, globs, place), globs);
  // Only braces can outgrow the automaton's limit. Compiling now refuses them before they are stored.
  if (globs.length > 1) automatonOf(pattern);
  return pattern;
}
