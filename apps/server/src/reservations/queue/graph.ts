/** Directed graphs of names, with no knowledge of what the links mean. */

import { groupBy } from '@agent-mail/protocol';

export interface Link {
  from: string;
  to: string;
}

export class Graph<One extends Link> {
  readonly links: One[];
  readonly #from: Map<string, One[]>;

  constructor(links: One[]) {
    this.links = links;
    this.#from = groupBy(links, ({ from }) => from);
  }

  /** Everyone that `start` leads to, each with the last link of a shortest way there. */
  reachedFrom(start: string): Map<string, One> {
    const reached = new Map<string, One>();
    const queue = [start];
    for (const name of queue) {
      for (const link of this.#from.get(name) ?? []) {
        if (reached.has(link.to)) continue;
        reached.set(link.to, link);
        queue.push(link.to);
      }
    }
    return reached;
  }

  /** A shortest cycle that starts with the link, if it lies on any. */
  cycleThrough(first: One): One[] | undefined {
    const reached = this.reachedFrom(first.to);
    const back: One[] = [];
    for (let name = first.from; name !== first.to; ) {
      const link = reached.get(name);
      if (!link) return undefined;
      back.push(link);
      name = link.from;
    }
    return [first, ...back.reverse()];
  }

  /** The names, each after all that it leads to, as far as cycles allow. It keeps its own stack, since chains are long. */
  #finishingOrder(): string[] {
    const order: string[] = [];
    const seen = new Set<string>();
    const stack = [...this.#from.keys()].map((name) => ({ name, isDone: false }));
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { name, isDone } = top;
      if (isDone) order.push(name);
      if (seen.has(name)) continue;
      seen.add(name);
      stack.push({ name, isDone: true });
      for (const { to } of this.#from.get(name) ?? []) if (!seen.has(to)) stack.push({ name: to, isDone: false });
    }
    return order;
  }

  /** The links that lie on cycles, in groups whose names all lead to each other (Kosaraju's algorithm). */
  knots(): One[][] {
    const into = groupBy(this.links, ({ to }) => to);
    const knotOf = new Map<string, string>();
    for (const leader of this.#finishingOrder().reverse()) {
      const queue = [leader];
      for (const name of queue) {
        if (knotOf.has(name)) continue;
        knotOf.set(name, leader);
        for (const { from } of into.get(name) ?? []) queue.push(from);
      }
    }
    const onCycles = this.links.filter(({ from, to }) => from !== to && knotOf.get(from) === knotOf.get(to));
    return [...groupBy(onCycles, ({ from }) => knotOf.get(from)).values()];
  }

  /** The longest chain of links that lie on no cycle. Of several, the one whose first link comes first. */
  longestChain(): string[] {
    const onCycles = new Set(this.knots().flat());
    const onward = new Map<string, { length: number; next: string }>();
    const lengthFrom = (name: string) => onward.get(name)?.length ?? 0;
    for (const name of this.#finishingOrder()) {
      for (const link of this.#from.get(name) ?? []) {
        const length = lengthFrom(link.to) + 1;
        if (link.to !== name && !onCycles.has(link) && length > lengthFrom(name))
          onward.set(name, { length, next: link.to });
      }
    }
    let [name] = [...this.#from.keys()].filter(lengthFrom).sort((a, b) => lengthFrom(b) - lengthFrom(a));
    const chain: string[] = [];
    for (; name !== undefined; name = onward.get(name)?.next) chain.push(name);
    return chain;
  }
}
