import type { Point } from '@dagrejs/dagre';

/** A block by its middle. */
interface Placed extends Point {
  width: number;
  height: number;
}

/**
 * Gives the SVG path of an arrow between two of these blocks. Dagre's own lines cut corners across other blocks. These
 * cross each rank in the lane that dagre left for them, and bend only between ranks.
 */
export function routerOver(blocks: Placed[], isSideways: boolean) {
  const [along, across, depth] = isSideways ? (['x', 'y', 'width'] as const) : (['y', 'x', 'height'] as const);
  const rankDepths = new Map<number, number>();
  for (const block of blocks) rankDepths.set(block[along], Math.max(block[depth], rankDepths.get(block[along]) ?? 0));
  const edgeOfRank = (point: Point, side: 1 | -1) => point[along] + (side * (rankDepths.get(point[along]) ?? 0)) / 2;
  const at = (distance: number, lane: Point) =>
    isSideways ? `${distance} ${lane[across]}` : `${lane[across]} ${distance}`;

  return (from: Placed, bends: Point[], to: Placed): string => {
    const stops = [from, ...bends.slice(1, -1).filter((point) => rankDepths.has(point[along])), to];
    const curves = stops.slice(1).map((next, index) => {
      const last = stops[index] ?? from;
      // The head of the arrow needs a straight end.
      const [start, end] = [edgeOfRank(last, 1), edgeOfRank(next, -1) - 8];
      const middle = (start + end) / 2;
      return `L${at(start, last)}C${at(middle, last)} ${at(middle, next)} ${at(end, next)}`;
    });
    return `M${at(from[along] + from[depth] / 2, from)}${curves.join('')}L${at(to[along] - to[depth] / 2, to)}`;
  };
}
