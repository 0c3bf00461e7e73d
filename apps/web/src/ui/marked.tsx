import type { ReactNode } from 'react';

/** Each mark is an element, and a search for `a` can match a long log 100,000 times. */
const MOST_MARKS = 200;

/** Search ignores accents. Every letter keeps its place, so that a match in the result is one in the text. */
export const withoutAccents = (text: string) =>
  text.replace(/[\u00c0-\u04ff\u1e00-\u1fff]/g, (letter) => letter.normalize('NFD').charAt(0));

export function matchesIn(text: string, sought: RegExp | undefined): { start: number; end: number }[] {
  if (!sought) return [];
  return Array.from(withoutAccents(text).matchAll(sought), ({ 0: match, index }) => ({
    start: index,
    end: index + match.length,
  }));
}

/** The text, with the matches of a search marked. */
export function Marked({ text, sought }: { text: string; sought?: RegExp }) {
  const parts: ReactNode[] = [];
  let reached = 0;
  for (const { start, end } of matchesIn(text, sought).slice(0, MOST_MARKS)) {
    parts.push(text.slice(reached, start), <mark key={start}>{text.slice(start, end)}</mark>);
    reached = end;
  }
  return [...parts, text.slice(reached)];
}
