// jsonc-parser's own `modify` reformats neighbouring lines and drops comments beside what it removes, so edits are
// made here, at the offsets that its parser gives.
import { isDeepStrictEqual } from 'node:util';
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { CommandError } from '../exit-codes.ts';
import { lineBreakOf } from './file-edit.ts';

export type JsonPath = (string | number)[];

const endOf = (node: Node) => node.offset + node.length;
const COMMA_AHEAD = /^(?:\s|\/\/[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*,/;

function childOf(node: Node | undefined, step: string | number): Node | undefined {
  if (typeof step === 'number') return node?.type === 'array' ? node.children?.[step] : undefined;
  // Of two equal keys, hosts read the last.
  const properties = node?.type === 'object' ? node.children : undefined;
  return properties?.findLast(({ children }) => children?.[0]?.value === step)?.children?.[1];
}

/** JSON with comments, edited so that every character outside the change stays as it was. */
export class JsonDocument {
  text: string;

  constructor(text = '') {
    this.text = text.trim() === '' ? '{}\n' : text;
    if (this.#root().type !== 'object') throw new CommandError('It holds no JSON object. Correct it.');
  }

  get(path: JsonPath): unknown {
    const node = this.#find(path);
    return node && structuredClone(getNodeValue(node));
  }

  /** Sets a value, and creates the objects and lists above it. An index past the end appends. */
  set(path: JsonPath, value: unknown): void {
    const [node, above, step] = [this.#find(path), path.slice(0, -1), path.at(-1)];
    const parent = this.#find(above);
    const isItem = typeof step === 'number';
    if (node) {
      if (!isDeepStrictEqual(this.get(path), value)) this.#splice(node.offset, endOf(node), JSON.stringify(value));
    } else if (!parent) {
      this.set(above, isItem ? [value] : { [String(step)]: value });
    } else if (parent.type === (isItem ? 'array' : 'object')) {
      this.#append(parent, isItem ? '' : `${JSON.stringify(step)}: `, value);
    } else {
      throw new CommandError(`Its ${above.join('.')} is not ${isItem ? 'a list' : 'an object'}. Correct it.`);
    }
  }

  /** Removes a value, and whatever above it is left with nothing in it. */
  remove(path: JsonPath): void {
    const found = this.#find(path);
    const node = found?.parent?.type === 'property' ? found.parent : found;
    const siblings = node?.parent?.children;
    if (!node || !siblings) return;
    const previous = siblings[siblings.indexOf(node) - 1];
    const ownComma = this.#commaAfter(node);
    const comma = ownComma ?? (previous && this.#commaAfter(previous));
    if (ownComma !== undefined) this.#splice(ownComma, ownComma + 1);
    const start = this.#endOfContentBefore(node.offset);
    // The line break before it may be what ends a comment, and then has to stay unless another follows.
    const takesSpace = /^[ \t]*\r?\n/.test(this.text.slice(endOf(node))) || !this.#spansLines(start, node.offset);
    this.#splice(takesSpace ? start : node.offset, endOf(node));
    if (ownComma === undefined && comma !== undefined) this.#splice(comma, comma + 1);

    const above = path.slice(0, -1);
    const parent = this.#find(above);
    if (!parent || this.text.slice(parent.offset + 1, endOf(parent) - 1).trim() !== '') return;
    this.#splice(parent.offset + 1, endOf(parent) - 1);
    this.remove(above);
  }

  #append(parent: Node, label: string, value: unknown): void {
    const close = endOf(parent) - 1;
    const last = parent.children?.at(-1);
    const hasTrailingComma = last !== undefined && this.#commaAfter(last) !== undefined;
    const tail = hasTrailingComma ? ',' : '';
    const at = this.#endOfContentBefore(close);
    const spansLines = this.#spansLines(at, close);
    if (last && !spansLines) {
      this.#splice(at, at, ` ${label}${JSON.stringify(value)}${tail}`);
    } else {
      const unit = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
      const outer = lineBreakOf(this.text) + this.#indentAt(parent.offset);
      const entry = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll('\n', outer + unit);
      this.#splice(at, spansLines ? at : close, entry + tail + (spansLines ? '' : outer));
    }
    if (last && !hasTrailingComma) this.#splice(endOf(last), endOf(last), ',');
  }

  #root(): Node {
    const errors: ParseError[] = [];
    const root = parseTree(this.text, errors, { allowTrailingComma: true });
    const [first] = errors;
    if (root && !first) return root;
    const line = this.text.slice(0, first?.offset).split('\n').length;
    const cause = first ? printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&') : 'no value';
    throw new CommandError(`It does not parse as JSON (line ${line}: ${cause.toLowerCase()}). Correct it.`);
  }

  #find(path: JsonPath): Node | undefined {
    return path.reduce(childOf, this.#root());
  }

  #commaAfter(node: Node): number | undefined {
    const ahead = COMMA_AHEAD.exec(this.text.slice(endOf(node)));
    return ahead ? endOf(node) + ahead[0].length - 1 : undefined;
  }

  #endOfContentBefore(offset: number): number {
    return this.text.slice(0, offset).trimEnd().length;
  }

  #spansLines(start: number, end: number): boolean {
    return this.text.slice(start, end).includes('\n');
  }

  #indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
  }

  #splice(start: number, end: number, insert = ''): void {
    this.text = this.text.slice(0, start) + insert + this.text.slice(end);
  }
}
