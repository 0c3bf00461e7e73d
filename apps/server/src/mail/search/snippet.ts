import { cutAt, shorten } from '@agent-mail/protocol';

const LENGTH = 200;
const LEAD = 60;

/** A short stretch of the body, around the first of the phrases that it has. */
export function snippetOf(body: string, phrases: string[][]): string {
  // Words hold no character that is special in a pattern.
  const places = phrases.map((words) => body.search(new RegExp(words.slice(0, 8).join('[^\\p{L}\\p{N}]{0,8}'), 'iu')));
  const first = Math.min(...places.filter((place) => place >= 0));
  const start = Number.isFinite(first) && first > LEAD ? cutAt(body, first - LEAD).length : 0;
  const text = cutAt(body.slice(start), LENGTH * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return (start > 0 ? '…' : '') + shorten(text, LENGTH);
}
