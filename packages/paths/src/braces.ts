import { codeOf } from './case-fold.ts';
import { escapeGroups } from './escapes.ts';

/** Parsed text that knows its number of expansions before any of them is made. */
export interface Braces {
  count: number;
  /** Braces that form no group come out escaped. */
  expand(): string[];
}

/** The positions of a pair of braces and of the commas directly inside it, by the position of the opening one. */
type Delimiters = Map<number, number[]>;

export function parseBraces(text: string): Braces {
  return text.includes('{') ? parseSequence(text, findDelimiters(text), 0, text.length) : plain(text);
}

function findDelimiters(text: string): Delimiters {
  const closed: Delimiters = new Map();
  const open: [number, ...number[]][] = [];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === '{') open.push([at]);
    else if (text[at] === ',') open.at(-1)?.push(at);
    else if (text[at] === '}') {
      const group = open.pop();
      if (group) closed.set(group[0], [...group, at]);
    }
  }
  return closed;
}

function parseSequence(text: string, delimiters: Delimiters, start: number, end: number): Braces {
  const parts: Braces[] = [];
  let plainStart = start;
  for (let at = start; at < end; at++) {
    const [, ...ends] = delimiters.get(at) ?? [];
    const close = ends.at(-1);
    if (close === undefined) continue;
    const group =
      ends.length > 1
        ? anyOf(ends.map((stop, index) => parseSequence(text, delimiters, (ends[index - 1] ?? at) + 1, stop)))
        : parseRange(text.slice(at + 1, close));
    if (!group) continue;
    parts.push(plain(text.slice(plainStart, at)), group);
    at = close;
    plainStart = close + 1;
  }
  return inOrder([...parts, plain(text.slice(plainStart, end))]);
}

function plain(text: string): Braces {
  return { count: 1, expand: () => [text.replace(/\\?([{}])/g, '\\$1')] };
}

function anyOf(options: Braces[]): Braces {
  return {
    count: options.reduce((sum, option) => sum + option.count, 0),
    expand: () => options.flatMap((option) => option.expand()),
  };
}

function inOrder(parts: Braces[]): Braces {
  return {
    count: parts.reduce((product, part) => product * part.count, 1),
    expand() {
      let heads = [''];
      for (const part of parts) {
        const tails = part.expand();
        const joined: string[] = [];
        for (const head of heads) for (const tail of tails) joined.push(head + tail);
        heads = joined;
      }
      return heads;
    },
  };
}

/** `1..9`, `01..20..2` or `a..e`. */
function parseRange(body: string): Braces | undefined {
  const match = /^(-?\d+)\.\.(-?\d+)(?:\.\.-?(\d+))?$/.exec(body) ?? /^([a-z])\.\.([a-z])(?:\.\.-?(\d+))?$/i.exec(body);
  if (!match) return undefined;
  const [, from = '', to = '', by = '1'] = match;
  const letters = /[a-z]/i.test(from);
  const first = BigInt(letters ? codeOf(from) : from);
  const last = BigInt(letters ? codeOf(to) : to);
  const step = (BigInt(by) || 1n) * (last < first ? -1n : 1n);
  const width = [from, to, by].some((number) => /^-?0\d/.test(number)) ? Math.max(from.length, to.length) : 0;
  const count = Number((last - first) / step) + 1;
  const spell = (value: bigint) => (letters ? spellLetter(value) : spellNumber(value, width));
  return { count, expand: () => Array.from({ length: count }, (_, index) => spell(first + BigInt(index) * step)) };
}

function spellNumber(value: bigint, width: number): string {
  return value < 0n ? `-${String(-value).padStart(width - 1, '0')}` : String(value).padStart(width, '0');
}

/** A range from a capital to a small letter passes through brackets and the backslash. */
function spellLetter(code: bigint): string {
  return escapeGroups(String.fromCharCode(Number(code)).replace('\\', ''));
}
