import type { Task } from '@agent-mail/protocol';
import { useEffect, useMemo } from 'react';
import { useShortcut } from '../../state/shortcut.ts';
import { Badge, type Label, taskLabel } from '../../ui/badge.tsx';
import { Empty } from '../../ui/empty.tsx';
import { useStanding } from '../standing.ts';
import { focusByArrowKey } from './arrow-keys.ts';
import { ArrowHeads, Drawing } from './drawing.tsx';
import { BOX, layOut, MOST_ARROWS, MOST_TASKS, widthOf } from './layout.ts';
import { TaskBox } from './task-box.tsx';
import { useZoom } from './zoom.ts';

interface Props {
  /** What they depend on is drawn too, and is found in `all`. */
  tasks: Task[];
  all: Task[];
  openId?: number;
}

function Tally({ tasks }: { tasks: Task[] }) {
  const labels = tasks.map(taskLabel);
  const counted = ([state, tone]: Label): Label => [`${state} ${labels.filter(([one]) => one === state).length}`, tone];
  return (
    <p className="tally">
      {[...new Map(labels)].map((label) => (
        <Badge key={label[0]} label={counted(label)} />
      ))}
    </p>
  );
}

/** It is made again only when a task or a dependency comes or goes, so a change of state moves nothing. */
function useLayout(tasks: Task[], outside: Task[]) {
  const shape = JSON.stringify([
    ...outside.map(({ id }) => [id, []]),
    ...tasks.map(({ id, depends_on }) => [id, depends_on]),
  ]);
  return useMemo(() => layOut(new Map(JSON.parse(shape))), [shape]);
}

export function TaskGraph({ tasks, all, openId }: Props) {
  const inside = new Set(tasks.map(({ id }) => id));
  const needed = new Set(tasks.flatMap(({ depends_on }) => depends_on));
  const outside = all.filter(({ id }) => needed.has(id) && !inside.has(id));
  const standingOf = useStanding();
  const layout = useLayout(tasks, outside);
  const { view, zoom, zoomIn, zoomOut, fit } = useZoom(widthOf(layout?.parts ?? []));
  useShortcut('+', zoomIn);
  useShortcut('-', zoomOut);
  useShortcut('0', fit);
  // It opens at the open task, or else where the work has got to.
  const isZoomed = zoom !== undefined;
  useEffect(() => {
    const start = ['[aria-current=true]', 'a:not([data-state=Completed], [data-state=Cancelled])', 'a']
      .map((selector) => view.current?.querySelector(selector))
      .find(Boolean);
    if (isZoomed) start?.scrollIntoView({ block: 'center', inline: 'center' });
  }, [isZoomed, view]);

  if (!layout) {
    return (
      <Empty title="Too many tasks for one picture">
        <p>
          A picture has at most {MOST_TASKS} tasks and {MOST_ARROWS} arrows. Choose a smaller thread, or use the list.
        </p>
      </Empty>
    );
  }

  const byId = new Map([...tasks, ...outside].map((task) => [task.id, task]));
  function boxOf(id: number) {
    const task = byId.get(id);
    return (
      task && (
        <TaskBox key={id} task={task} standing={standingOf(task)} isOutside={!inside.has(id)} isOpen={id === openId} />
      )
    );
  }
  return (
    <figure className="task-graph">
      <div className="graph-bar">
        <Tally tasks={tasks} />
        <fieldset className="segments" aria-label="Zoom">
          <button type="button" aria-label="Zoom out" onClick={zoomOut}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={zoomIn}>
            +
          </button>
          <button type="button" onClick={fit}>
            Fit width
          </button>
        </fieldset>
      </div>
      <section ref={view} className="scroller" aria-label="Dependency graph" onKeyDown={focusByArrowKey}>
        <ArrowHeads />
        <div className="parts" style={{ zoom }}>
          {layout.parts.map((part) => (
            <Drawing key={part.blocks[0]?.ids[0]} part={part} openId={openId} boxOf={boxOf} />
          ))}
          {layout.independent.length > 0 && (
            <div className="independent">
              <h2 className="minor">Independent of all others</h2>
              <ul style={{ gap: BOX.gap }}>{layout.independent.map(boxOf)}</ul>
            </div>
          )}
        </div>
      </section>
      <figcaption className="minor">
        An arrow leads to what comes after, and counts for every task in a frame.
        {outside.length > 0 && ' A dashed task is outside this thread or search.'}
      </figcaption>
    </figure>
  );
}
