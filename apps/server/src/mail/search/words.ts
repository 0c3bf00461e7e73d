/**
 * How text becomes searchable. Postgres's own parser takes `src/auth/session.ts` for one word and Japanese for none,
 * so a message's `words` column is made here: its words in order between spaces, then its tags. The index holds
 * each entry; a phrase is found by its words and confirmed by substring.
 */
import { nameKey, type SearchField, ONE_CHARACTER_WORDS as SINGLE } from '@agent-mail/protocol';

const WORD = new RegExp(String.raw`[${SINGLE}]|[[\p{L}\p{N}]--[${SINGLE}]][[\p{L}\p{N}\p{M}]--[${SINGLE}]]*`, 'gv');
const ASCII_WORD = /[a-z0-9]+/g;
const LONGEST_WORD = 64;
/** Keeps a phrase from running on into the next field. */
const FIELD_END = '|';
/**
 * Normalising sorts each run of combining marks, in quadratic time, so only a run's first 30 count. No language needs
 * more (UAX #15, stream-safe text). The two half-width sound marks are letters that turn into combining marks.
 */
const LONG_RUN_OF_MARKS = /([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+/gu;

const isAscii = (text: string) => !/[^\0-\x7f]/.test(text);

export function fold(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  return text
    .replace(LONG_RUN_OF_MARKS, '$1')
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .normalize('NFC');
}

export interface Words {
  words: string[];
  /** Neighbours with no space between, as in `bd-7`. They find by index what two common words cannot. */
  pairs: string[];
}

export function splitWords(text: string): Words {
  const folded = fold(text);
  const pattern = isAscii(folded) ? ASCII_WORD : WORD;
  const words: string[] = [];
  const pairs: string[] = [];
  let previousEnd = 0;
  for (let match = pattern.exec(folded); match; match = pattern.exec(folded)) {
    const word = match[0].length > LONGEST_WORD ? match[0].slice(0, LONGEST_WORD).toWellFormed() : match[0];
    const isSpaced = folded[previousEnd] === ' ' || /\s/.test(folded.slice(previousEnd, match.index));
    if (previousEnd > 0 && !isSpaced) pairs.push(`${words.at(-1)}_${word}`);
    words.push(word);
    previousEnd = pattern.lastIndex;
  }
  return { words, pairs };
}

type TagField = Exclude<SearchField, 'subject'>;

export function tag(field: TagField, value: string): string {
  const key = field === 'from' || field === 'to' ? nameKey(value) : value.toLowerCase();
  return `${field}:${key.replaceAll('%', '%25').replaceAll(' ', '%20')}`;
}

interface Searchable {
  subject: string;
  body_md: string;
  thread_id: string;
  topic: string | null;
  from: string;
}

function entriesOf(fields: string[], tags: string[]): string {
  const pairs = new Set<string>();
  let text = '';
  for (const field of fields.map(splitWords)) {
    text += field.words.length > 0 ? `${field.words.join(' ')} ${FIELD_END} ` : `${FIELD_END} `;
    for (const pair of field.pairs) pairs.add(pair);
  }
  return `${text}${[...pairs, ...tags].join(' ')} `;
}

/** The part of a message's `words` that its subject gives. */
export const wordsOfSubject = (subject: string) => ` ${entriesOf([subject], [])}`;

export function wordsOf({ subject, body_md, thread_id, topic, from }: Searchable, recipients: string[]): string {
  const tags = [tag('from', from), ...recipients.map((name) => tag('to', name))];
  if (topic !== null) tags.push(tag('topic', topic));
  return ` ${entriesOf([subject, body_md], tags)}${entriesOf([thread_id], [tag('thread', thread_id)])}`;
}
