// A pattern's anchor is its leading folders before any wildcard: `src/auth/` for `src/auth/*.ts`. Two patterns can
// overlap only if one's anchor starts with the other's, which an index can look up.

/** Keeps an index entry far below PostgreSQL's limit of about 2,700 bytes. */
const MAX_ANCHOR_LENGTH = 200;

/** The leading segments that all the paths share. Each path is case-folded and has '/' after every segment. */
export function sharedAnchor(paths: readonly string[]): string {
  let anchor = paths[0]?.slice(0, MAX_ANCHOR_LENGTH) ?? '';
  for (const path of paths) {
    while (!path.startsWith(anchor)) anchor = anchor.slice(0, -1);
  }
  return anchor.slice(0, anchor.lastIndexOf('/') + 1);
}

/** '' and each ancestor of the anchor, itself included, shortest first. */
export function anchorPrefixes(anchor: string): string[] {
  const prefixes = [''];
  for (let slash = anchor.indexOf('/'); slash >= 0; slash = anchor.indexOf('/', slash + 1)) {
    prefixes.push(anchor.slice(0, slash + 1));
  }
  return prefixes;
}

/** Narrows a search for overlaps to the entries whose anchors allow one. */
export class AnchorIndex<T> {
  readonly #at = new Map<string, T[]>();
  /** Those that extend an anchor come right after it. */
  readonly #sorted: string[];

  constructor(entries: Iterable<[anchor: string, value: T]>) {
    for (const [anchor, value] of entries) {
      const list = this.#at.get(anchor);
      if (list) list.push(value);
      else this.#at.set(anchor, [value]);
    }
    this.#sorted = [...this.#at.keys()].sort();
  }

  /** The values whose anchor is a prefix of the given one, equals it or extends it. */
  candidates(anchor: string): T[] {
    const start = this.#countWhile((other) => other <= anchor);
    const end = this.#countWhile((other) => other <= anchor || other.startsWith(anchor));
    const found: T[] = [];
    // A plain loop, since `flatMap` is ten times slower on long lists.
    for (const other of anchorPrefixes(anchor).concat(this.#sorted.slice(start, end))) {
      for (const value of this.#at.get(other) ?? []) found.push(value);
    }
    return found;
  }

  #countWhile(holds: (anchor: string) => boolean): number {
    let [low, high] = [0, this.#sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (holds(this.#sorted[middle] ?? '')) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
