import type { SearchTerm } from '@agent-mail/protocol';
import { splitWords, tag } from './words.ts';

export interface Term {
  negated: boolean;
  /** Entries that the message's `words` must have; the index answers this. */
  entries: string[];
  /** What `words` must contain, for order and adjacency. */
  phrase?: string;
  /** For a term with no words in it, such as `->`: what the subject or body must contain. */
  literal?: string;
  /** The term counts only where the subject has it. */
  inSubject?: boolean;
  /** The words to show in a snippet. */
  shown: string[];
}

/** Any of the groups, each with all of its terms. `OR` binds loosest, but `from:` and the like hold for all. */
export interface SearchQuery {
  filters: Term[];
  groups: Term[][];
}

function textTerm(text: string, negated: boolean): Term {
  const { words, pairs } = splitWords(text);
  if (words.length === 0) return { negated, entries: [], literal: text, shown: [] };
  const phrase = ` ${words.join(' ')}`;
  if (text.endsWith('*') && /[\p{L}\p{N}]\*+$/u.test(text))
    return { negated, entries: words.slice(0, -1), phrase, shown: words };
  const paired = new Set(pairs.flatMap((pair) => pair.split('_')));
  const entries = [...pairs, ...words.filter((word) => !paired.has(word))];
  return { negated, entries, phrase: `${phrase} `, shown: words };
}

function termOf({ field, text, negated }: SearchTerm): Term {
  if (field === undefined) return textTerm(text, negated);
  if (field === 'subject') return { ...textTerm(text, negated), inSubject: true };
  return { negated, entries: [tag(field, text)], shown: [] };
}

export function queryOf(written: SearchTerm[][]): SearchQuery {
  return liftFilters(written.map((group) => group.map(termOf)));
}

const isFilter = (term: Term) => term.phrase === undefined && term.literal === undefined;

/** `from:ann cache OR index` means Ann's mail about either; `from:ann OR from:bob` stays a choice. */
function liftFilters(groups: Term[][]): SearchQuery {
  const withFilters = groups.filter((group) => group.some(isFilter));
  const liftable = withFilters.length === 1 && !withFilters[0]?.every(isFilter);
  if (!liftable) return { filters: [], groups };
  return {
    filters: groups.flat().filter(isFilter),
    groups: groups.map((group) => group.filter((term) => !isFilter(term))),
  };
}
