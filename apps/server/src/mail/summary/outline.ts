import { shorten } from '@agent-mail/protocol';

/** What one Markdown body says, line by line. A full parser would cost more than linear time on hostile text. */
export interface Outline {
  /** Headings, with their marks, and bullets, without, in order. */
  points: string[];
  checkboxes: { text: string; done: boolean }[];
  files: string[];
}

const POINT_LENGTH = 500;
const FENCE = /^\s*(`{3,}|~{3,})/;
const HEADING = /^ {0,3}#{1,6}\s+\S/;
const BULLET = /^\s*(?:[-*+•]|\d{1,9}[.)])\s+(?:\[([ xX])\]\s+)?(\S.*)/;
const RULE = /^[-*_\s]+$/;
const SOURCE_EXTENSION =
  /\.(?:[cm]?[jt]sx?|jsonc?|ya?ml|toml|mdx?|py|rs|go|rb|java|kt|swift|php|cs|cpp|hpp|sh|sql|s?css|html|vue|svelte|txt|lock|proto)$/;

/** A bracket that closes before the path goes on is part of it, as in `(auth)/page.tsx` or `[id].tsx`. */
const OPENING_MARKS = /^(?:[(<[](?!\[?[^()<>[\]]*[)>\]]+(?:\/|\.\w))|\*\*(?!\/))+/;

function asFile(word: string): string | undefined {
  if (word.length > 300 || word.includes('://')) return undefined;
  // The lookbehinds start each run only at its beginning, which keeps the matching linear.
  const path = word
    .replace(OPENING_MARKS, '')
    .replace(/(?<![.,:;!?)>])[.,:;!?)>]+$/, '')
    .replace(/(?<![/*])\*\*$/, '')
    .replace(/(?::\d{1,9}){1,2}$/, '');
  const hasFolder = path.includes('/') && /(?:\.[A-Za-z]\w{0,9}|\/\*{0,2})$/.test(path) && /[A-Za-z]/.test(path);
  return hasFolder || (SOURCE_EXTENSION.test(path) && /^[\w.@+-]+$/.test(path)) ? path : undefined;
}

export function outlineOf(markdown: string): Outline {
  const outline: Outline = { points: [], checkboxes: [], files: [] };
  let openFence: string | undefined;
  let inBullet = false;
  for (const line of markdown.split(/\r\n?|\n/)) {
    const fence = FENCE.exec(line)?.[1];
    if (openFence || fence) {
      openFence = openFence ? (fence?.startsWith(openFence) ? undefined : openFence) : fence;
      inBullet = false;
      continue;
    }
    for (const word of line.split(/[\s`"']+|\]\(/)) {
      const file = word.includes('.') || word.includes('/') ? asFile(word) : undefined;
      if (file) outline.files.push(file);
    }

    const [, mark, text] = (RULE.test(line) ? null : BULLET.exec(line)) ?? [];
    const wraps: boolean = inBullet && text === undefined && /^\s+\S/.test(line);
    if (wraps) outline.points.push(`${outline.points.pop()} ${line.trim()}`);
    else if (text && mark) outline.checkboxes.push({ text: shorten(text.trim(), POINT_LENGTH), done: mark !== ' ' });
    else if (text || HEADING.test(line)) outline.points.push((text ?? line).trim());
    inBullet = wraps || (text !== undefined && !mark);
  }
  return { ...outline, points: outline.points.map((point) => shorten(point, POINT_LENGTH)) };
}
