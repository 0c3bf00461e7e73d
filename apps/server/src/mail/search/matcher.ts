/** Decides whether a message matches. The database only finds candidates, since it would read one anew for each term. */
import { giveWay } from '../../give-way.ts';
import type { Term } from './query.ts';
import { wordsOfSubject } from './words.ts';

export interface Candidate {
  words: string;
  subject: string;
  /** The subject and the body. Empty unless a term has a `literal`. */
  text: string;
}

/** Where a term is looked for: a whole message, or its subject. */
const partOf = (words: string, text: string) => ({ words, text, entries: new Set(words.split(' ')) });
type Part = ReturnType<typeof partOf>;

/** Most terms are ruled out by the entries, without reading the words. */
function has({ words, text, entries }: Part, term: Term): boolean {
  const { negated, literal, phrase, shown } = term;
  if (literal !== undefined) return text.includes(literal);
  if (phrase === undefined) return term.entries.every((entry) => entries.has(entry));
  const wholeWords = phrase.endsWith(' ') ? shown : shown.slice(0, -1);
  // An exclusion takes its words however they are joined.
  return (negated ? wholeWords : term.entries).every((entry) => entries.has(entry)) && words.includes(phrase);
}

export async function matchesAll(candidate: Candidate, terms: Term[]): Promise<boolean> {
  const whole = partOf(candidate.words, candidate.text);
  let subject: Part | undefined;
  for (const term of terms) {
    await giveWay();
    if (term.inSubject) subject ??= partOf(wordsOfSubject(candidate.subject), candidate.subject);
    if (has((term.inSubject && subject) || whole, term) === term.negated) return false;
  }
  return true;
}
