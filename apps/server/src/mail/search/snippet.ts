import { cutAt, shorten } from '@agent-mail/protocol';

const LENGTH = 200;
const LEAD = 60;
/** A word is looked for by this many of its first characters, since each may cost a pass over the body. */
const SOUGHT = 64;

const PUNCTUATION = '[\\s!-/:-@[-`{-~]{0,3}';

/** Where the words stand together and whole, or else together, or else where the longest of them is. */
function placeOf(body: string, words: string[]): number {
  // Words hold no punctuation, so nothing in them is special in a pattern, and nothing backtracks.
  const find = (pattern: string) => body.search(new RegExp(pattern, 'iu'));
  const startOf = (text: string) => Array.from(text).slice(0, SOUGHT).join('');
  const together = startOf(words.join(' ')).trim().replaceAll(' ', PUNCTUATION);
  const longest = startOf(words.reduce((longest, word) => (word.length > longest.length ? word : longest)));
  for (const pattern of [`(?<![a-z\\d])${together}(?![a-z\\d])`, together, longest]) {
    const place = find(pattern);
    if (place >= 0) return place;
  }
  return -1;
}

/** A short stretch of the body, around the first of the phrases that it has. */
export function snippetOf(body: string, phrases: string[][]): string {
  const places = phrases.map((words) => placeOf(body, words));
  const first = Math.min(...places.filter((place) => place >= 0));
  const start = Number.isFinite(first) && first > LEAD ? cutAt(body, first - LEAD).length : 0;
  const text = cutAt(body.slice(start), LENGTH * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return (start > 0 ? '…' : '') + shorten(text, LENGTH);
}
