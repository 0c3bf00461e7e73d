import { ONE_CHARACTER_WORDS, readSearchQuery } from '@agent-mail/protocol';
import { withoutAccents } from '../ui/marked.tsx';

const STANDS_ALONE = new RegExp(`[${ONE_CHARACTER_WORDS}]`, 'u');
const LETTER = String.raw`(?:(?![${ONE_CHARACTER_WORDS}])[\p{L}\p{N}\p{M}])`;
const WORD = new RegExp(`[${ONE_CHARACTER_WORDS}]|${LETTER}+`, 'gu');
const BETWEEN_WORDS = String.raw`[^\p{L}\p{N}\p{Extended_Pictographic}]*`;

function patternOf(term: string): string {
  const words: string[] = withoutAccents(term).match(WORD) ?? [];
  if (words.length === 0) return term.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  const before = STANDS_ALONE.test(words[0] ?? '') ? '' : `(?<!${LETTER})`;
  const after = STANDS_ALONE.test(words.at(-1) ?? '') || term.endsWith('*') ? '' : `(?!${LETTER})`;
  return before + words.join(BETWEEN_WORDS) + after;
}

/** What a query looks for in a text, as the server matches it: whole words, and a phrase's words together. */
export function soughtBy(query: string): RegExp | undefined {
  const terms = readSearchQuery(query)
    .flat()
    .flatMap(({ negated, field, text }) => (negated || (field && field !== 'subject') ? [] : text));
  terms.sort((a, b) => b.length - a.length);
  return terms.length > 0 ? new RegExp(terms.map(patternOf).join('|'), 'giu') : undefined;
}
