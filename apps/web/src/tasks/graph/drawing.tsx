import { type ReactNode, useState } from 'react';
import { type Arrow, type Block, BOX, type Part } from './layout.ts';

function Arrows({ arrows, kind }: { arrows: Arrow[]; kind: 'plain' | 'marked' }) {
  return (
    <g className={`arrows ${kind}`} markerEnd={`url(#task-head-${kind})`}>
      {arrows.map((arrow) => (
        <path key={`${arrow.from[0]} ${arrow.to[0]}`} d={arrow.route} />
      ))}
    </g>
  );
}

/** Defined once for all the parts. */
export const ArrowHeads = () => (
  <svg className="unseen" aria-hidden="true">
    {['plain', 'marked'].map((kind) => (
      <g key={kind} className={`arrows ${kind}`}>
        <marker id={`task-head-${kind}`} markerUnits="userSpaceOnUse" refX={8} orient="auto">
          <polygon points="0,-4 8,0 0,4" />
        </marker>
      </g>
    ))}
  </svg>
);

interface Props {
  part: Part;
  openId?: number;
  boxOf(id: number): ReactNode;
}

/** Tasks that arrows join. The arrows of the task that is pointed at, focused or open stand out. */
export function Drawing({ part: { width, height, blocks, arrows }, openId = 0, boxOf }: Props) {
  const [pointedAt, pointAt] = useState<Block>();
  const markedId = pointedAt?.ids[0] ?? openId;
  const marked = arrows.filter(({ from, to }) => from.includes(markedId) || to.includes(markedId));
  return (
    <div className="drawing" style={{ width, height }}>
      <svg width={width} height={height} aria-hidden="true">
        <Arrows kind="plain" arrows={arrows} />
        <Arrows kind="marked" arrows={marked} />
      </svg>
      {blocks.map((block) => {
        const { ids, ...place } = block;
        return (
          <ul
            key={ids[0]}
            className={ids.length > 1 ? 'block framed' : 'block'}
            style={{ ...place, gap: BOX.gap }}
            onPointerEnter={() => pointAt(block)}
            onPointerLeave={() => pointAt(undefined)}
            onFocus={() => pointAt(block)}
            onBlur={() => pointAt(undefined)}
          >
            {ids.map(boxOf)}
          </ul>
        );
      })}
    </div>
  );
}
