/** Text as the database can hold it: NUL and lone surrogates become U+FFFD. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

export function characterCount(text: string): number {
  let count = 0;
  for (const _character of text) count += 1;
  return count;
}

/** Whether `text` takes at most `bytes` in UTF-8. */
export function fitsBytes(text: string, bytes: number): boolean {
  return text.length * 3 <= bytes || (text.length <= bytes && new TextEncoder().encode(text).length <= bytes);
}

let graphemes: Intl.Segmenter | undefined;

/** The longest start of `text` within `length` UTF-16 units that splits no emoji or accented letter. */
export function cutAt(text: string, length: number): string {
  if (text.length <= length) return text;
  graphemes ??= new Intl.Segmenter();
  const boundary = graphemes.segment(text.slice(0, length + 2)).containing(length)?.index ?? length;
  if (boundary > 0) return text.slice(0, boundary);
  // One cluster is longer than the room, so settle for whole code points.
  return text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');
}

/** `text` within `length`, ending in an ellipsis when it was cut. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${cutAt(text, length - 1)}…`;
}

/** A caller's text, made safe and short enough to repeat inside a message. */
export function quote(text: string): string {
  return JSON.stringify(shorten(text, 120));
}

/** Whether a header can carry the text as a token: printable ASCII with no space. */
export function isTokenText(text: string): boolean {
  return /^[!-~]+$/.test(text);
}

/** Someone's text on one line, so that it can neither add a line of its own nor turn the next one around. */
export const oneLine = (text: string) => text.replace(/[\s\p{Cc}\u202A-\u202E\u2066-\u2069]+/gu, ' ').trim();

/** Such as "1 task" or "2 tasks". */
export const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** The first few, and how many more there are. */
export function someOf(items: string[], most = 5, show = (item: string) => item): string {
  const shown = items.slice(0, most).map((item) => show(item));
  return shown.join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}
