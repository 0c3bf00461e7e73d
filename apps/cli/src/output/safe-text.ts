/** Control characters, and the marks that reorder or break a line, by which text can pass for something else. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;

const hex = (character: string, digits: number) => character.charCodeAt(0).toString(16).padStart(digits, '0');

const spellOut = (character: string) => (character <= '\xff' ? `\\x${hex(character, 2)}` : `\\u${hex(character, 4)}`);

/** Text that a terminal only displays. Line breaks and tabs stay; other controls are spelt out, as in `\x1b`. */
export function safeText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, (found) => ('\n\t'.includes(found) ? found : spellOut(found)));
}

/** The same on one line. */
export function safeLine(text: string): string {
  return safeText(text).replace(/[\n\t]+/g, ' ');
}

/** JSON that parses to the same value, with the controls escaped that `JSON.stringify` leaves raw. */
export function safeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNSAFE, (found) =>
    found === '\n' ? found : `\\u${hex(found, 4)}`,
  );
}
