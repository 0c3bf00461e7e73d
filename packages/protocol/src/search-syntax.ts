/** How a search query is read, for the server that matches it and the inbox that marks the matches. */

export const SEARCH_FIELDS = ['from', 'to', 'subject', 'thread', 'topic'] as const;
export type SearchField = (typeof SEARCH_FIELDS)[number];

export interface SearchTerm {
  negated: boolean;
  field?: SearchField;
  /** Without its quotes. */
  text: string;
  isQuoted: boolean;
}

/** Phones and word processors turn a straight quote into one of the others. */
const QUOTES = '"“”„‟«»＂';
/** In any case, where `OR` and its like count only in capitals. */
const FIELD = SEARCH_FIELDS.join('|').replace(/\w/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
/** Only before a word or a quote, so that `->` and `--force` are looked for. */
const MINUS = String.raw`-(?=[\p{L}\p{N}‘${QUOTES}])`;
/** A field's value may follow a space, unless it is the next operator. */
const GAP = String.raw`\s+(?!${MINUS}|(?:${FIELD}):|(?:OR|AND|NOT)(?:\s|$))`;
const VALUES = [
  // Straight quotes come first, since they may hold curly ones.
  '"([^"]*)(?:"|(?<=")$)',
  `[${QUOTES}]([^${QUOTES}]+)[${QUOTES}]?`,
  String.raw`‘([^‘]+?)’(?!\S)`,
  String.raw`(\S+)`,
];
const TERM = new RegExp(`(${MINUS})?(?:(${FIELD}):(?:${GAP})?)?(?:${VALUES.join('|')})`, 'gu');

/** The alternatives that `OR` separates, each with its terms. Any text is a query: what is no operator is a term. */
export function readSearchQuery(query: string): SearchTerm[][] {
  const groups: SearchTerm[][] = [[]];
  let negateNext = false;
  for (const [whole, minus, field, straight, curly, single, bare] of query.matchAll(TERM)) {
    const text = straight ?? curly ?? single ?? bare ?? '';
    const negated: boolean = negateNext || minus === '-';
    negateNext = whole === 'NOT';
    if (whole === 'OR') groups.push([]);
    else if (!['AND', 'NOT', '*'].includes(whole) && text.trim() !== '')
      groups.at(-1)?.push({ negated, field: field?.toLowerCase() as SearchField, text, isQuoted: bare === undefined });
  }
  return groups.filter((group) => group.length > 0);
}

/** For a character class. Scripts that are written without spaces, and pictures: each character is a word. */
export const ONE_CHARACTER_WORDS = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー\p{Extended_Pictographic}`;
