import type { Task, TaskStatus } from '@agent-mail/protocol';
import { useRef } from 'react';
import { VList, type VListHandle } from 'virtua';
import { Badge, stateLabel } from '../ui/badge.tsx';
import { Link } from '../ui/link.tsx';
import { useRowKeys } from '../ui/row-keys.ts';
import { When } from '../ui/time.tsx';
import { useStanding } from './standing.ts';
import { useTaskPath } from './task-path.ts';
import { USUAL_PRIORITY } from './wording.ts';

const ORDER: TaskStatus[] = ['failed', 'in_review', 'in_progress', 'pending', 'completed', 'cancelled'];
const UNFINISHED: TaskStatus[] = ['pending', 'in_progress', 'in_review'];

type Row = { task: Task } | { task?: undefined; status: TaskStatus; size: number };

function rowsOf(tasks: Task[]): Row[] {
  return [...new Set([...ORDER, ...tasks.map(({ status }) => status)])].flatMap((status) => {
    const group = tasks.filter((task) => task.status === status);
    // The queue is shown in the order in which it is worked, and what is over with the latest first.
    group.sort((a, b) =>
      UNFINISHED.includes(status) ? a.priority - b.priority : b.updated_ts.localeCompare(a.updated_ts),
    );
    return group.length === 0 ? [] : [{ status, size: group.length }, ...group.map((task) => ({ task }))];
  });
}

function TaskRow({ task, standing, isOpen }: { task: Task; standing: string; isOpen: boolean }) {
  const taskPath = useTaskPath();
  const { id, key, subject, priority } = task;
  return (
    <Link className="row" href={taskPath(id)} aria-current={isOpen}>
      <span className="row-line">
        <span className="minor">#{id}</span>
        <span className="subject" dir="auto">
          {subject}
        </span>
        {priority !== USUAL_PRIORITY && (
          <Badge label={[`P${priority}`, priority < USUAL_PRIORITY ? 'warn' : 'plain']} />
        )}
        <When ts={task.updated_ts} />
      </span>
      <span className="row-line minor">
        {key && <span className="thread-id task-key one-line">{key}</span>}
        <span className="one-line" title={standing}>
          {standing}
        </span>
      </span>
    </Link>
  );
}

export function TaskList({ tasks, openId }: { tasks: Task[]; openId?: number }) {
  const taskPath = useTaskPath();
  const standingOf = useStanding();
  const list = useRef<VListHandle>(null);
  const rows = rowsOf(tasks);
  useRowKeys(
    list,
    rows,
    ({ task }) => task !== undefined && task.id === openId,
    ({ task }) => task && taskPath(task.id),
  );

  return (
    <section className="rows" aria-label="Tasks">
      <VList ref={list} data={rows}>
        {(row) =>
          row.task ? (
            <TaskRow
              key={row.task.id}
              task={row.task}
              standing={standingOf(row.task)}
              isOpen={row.task.id === openId}
            />
          ) : (
            <h2 key={row.status} className="group-heading">
              <span className={`dot tone-${stateLabel(row.status)[1]}`} />
              {stateLabel(row.status)[0]} <span className="minor">{row.size}</span>
            </h2>
          )
        }
      </VList>
    </section>
  );
}
