/**
 * Places tasks after those that they depend on. Dagre does the placing; three steps before it keep a large plan small:
 *
 * - A dependency that others imply gets no arrow.
 * - Tasks with the same dependencies and dependents share a block, so a wide fan is a grid with one arrow.
 * - Parts that no arrow joins are placed apart, so that the page can wrap them.
 */

import { type EdgeLabel, Graph, type GraphLabel, graphlib, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { routerOver } from './route.ts';

export const MOST_TASKS = 300;
export const MOST_ARROWS = 400;

/** In pixels. `gap` is between the boxes of a block, and around them. */
export const BOX = { width: 184, height: 76, gap: 8 };
const MOST_COLUMNS = 5;
/** A picture that would be wider than this runs from left to right instead, if that is narrower. */
const SCREEN_WIDTH = 1400;
const DOWNWARDS: GraphLabel = { rankdir: 'TB', nodesep: 16, ranksep: 44, edgesep: 10 };
const SIDEWAYS: GraphLabel = { rankdir: 'LR', nodesep: 10, ranksep: 72, edgesep: 6 };

/** Each task's id, with the ids of its dependencies. */
export type Dependencies = Map<number, number[]>;

export interface Block {
  ids: number[];
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Arrow {
  /** The ids in the blocks at its ends. */
  from: number[];
  to: number[];
  route: string;
}

export interface Part {
  width: number;
  height: number;
  /** In reading order. */
  blocks: Block[];
  arrows: Arrow[];
}

function withoutImplied(dependencies: Dependencies): Dependencies {
  const known = new Map<number, Set<number>>();
  function ancestorsOf(id: number): Set<number> {
    const ancestors = known.get(id) ?? new Set();
    if (known.has(id)) return ancestors;
    known.set(id, ancestors);
    for (const parent of dependencies.get(id) ?? []) {
      if (ancestors.has(parent)) continue;
      for (const ancestor of [parent, ...ancestorsOf(parent)]) ancestors.add(ancestor);
    }
    return ancestors;
  }
  const direct = (parents: number[]) =>
    parents.filter((parent) => !parents.some((other) => ancestorsOf(other).has(parent)));
  return new Map([...dependencies].map(([id, parents]) => [id, direct(parents).sort((a, b) => a - b)]));
}

/** The ids of the tasks in each block, under the first of them. */
function blocksOf(dependencies: Dependencies): Map<number, number[]> {
  const dependents = new Map([...dependencies.keys()].map((id) => [id, [] as number[]]));
  for (const [id, parents] of dependencies) for (const parent of parents) dependents.get(parent)?.push(id);
  const alike = new Map<string, [number, ...number[]]>();
  for (const [id, parents] of dependencies) {
    const neighbours = JSON.stringify([parents, dependents.get(id)]);
    if (!alike.get(neighbours)?.push(id)) alike.set(neighbours, [id]);
  }
  return new Map([...alike.values()].map((ids) => [ids[0], ids]));
}

function sizeOf(boxes: number) {
  if (boxes === 1) return { width: BOX.width, height: BOX.height };
  const columns = boxes <= 3 ? boxes : Math.min(Math.ceil(Math.sqrt(boxes)), MOST_COLUMNS);
  const span = (amount: number, size: number) => amount * (size + BOX.gap) + BOX.gap;
  return { width: span(columns, BOX.width), height: span(Math.ceil(boxes / columns), BOX.height) };
}

type BlockGraph = Graph<GraphLabel, NodeLabel & Point & { ids: number[] }, EdgeLabel>;

function place(graph: BlockGraph, settings: GraphLabel): Part {
  layout(graph.setGraph({ ...settings }));
  const isSideways = settings.rankdir === 'LR';
  const nodes = graph.nodes().map((name) => graph.node(name));
  const route = routerOver(nodes, isSideways);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    blocks: nodes
      .sort((a, b) => (isSideways ? a.x - b.x || a.y - b.y : a.y - b.y || a.x - b.x))
      .map(({ ids, x, y, width, height }) => ({ ids, left: x - width / 2, top: y - height / 2, width, height })),
    arrows: graph.edges().map((edge) => {
      const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
      return { from: from.ids, to: to.ids, route: route(from, graph.edge(edge).points ?? [], to) };
    }),
  };
}

export const widthOf = (parts: Part[]) => Math.max(0, ...parts.map(({ width }) => width));

function placeNarrowly(graphs: BlockGraph[]): Part[] {
  const downwards = graphs.map((graph) => place(graph, DOWNWARDS));
  if (widthOf(downwards) <= SCREEN_WIDTH) return downwards;
  const sideways = graphs.map((graph) => place(graph, SIDEWAYS));
  return widthOf(sideways) < widthOf(downwards) ? sideways : downwards;
}

/** The joined parts, and the tasks that are in none. Undefined past a limit. */
export function layOut(all: Dependencies): { parts: Part[]; independent: number[] } | undefined {
  if (all.size > MOST_TASKS) return undefined;
  const dependencies = withoutImplied(all);
  const blocks = blocksOf(dependencies);
  const graph: BlockGraph = new Graph();
  for (const [first, ids] of blocks) graph.setNode(String(first), { ids, x: 0, y: 0, ...sizeOf(ids.length) });
  for (const first of blocks.keys()) {
    const parents = dependencies.get(first)?.filter((parent) => blocks.has(parent)) ?? [];
    for (const parent of parents) graph.setEdge(String(parent), String(first), {});
  }
  if (graph.edgeCount() > MOST_ARROWS) return undefined;

  const components = graphlib.alg.components(graph);
  // The picture opens at its first part, and a small one above a large one would seem to be all there is.
  const joined = components.filter((names) => names.length > 1).sort((a, b) => b.length - a.length);
  return {
    parts: placeNarrowly(joined.map((names) => graph.filterNodes((name) => names.includes(name)))),
    independent: components
      .filter((names) => names.length === 1)
      .flat()
      .flatMap((name) => graph.node(name).ids),
  };
}
