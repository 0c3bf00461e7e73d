import type { Task, TaskStatus } from '@agent-mail/protocol';
import { useRef } from 'react';
import { VList, type VListHandle } from 'virtua';
import { useProject } from '../data/project.ts';
import { stateLabel } from '../ui/badge.tsx';
import { Link } from '../ui/link.tsx';
import { useRowKeys } from '../ui/row-keys.ts';
import { When } from '../ui/time.tsx';
import { someOf } from '../ui/wording.ts';

const ORDER: TaskStatus[] = ['failed', 'in_progress', 'pending', 'completed', 'cancelled'];

type Row = { task: Task } | { task?: undefined; status: TaskStatus; size: number };

function rowsOf(tasks: Task[]): Row[] {
  return [...new Set([...ORDER, ...tasks.map(({ status }) => status)])].flatMap((status) => {
    const group = tasks.filter((task) => task.status === status);
    // The queue is shown in the order in which it is worked, and what is over with the latest first.
    if (status !== 'pending' && status !== 'in_progress')
      group.sort((a, b) => b.updated_ts.localeCompare(a.updated_ts));
    return group.length === 0 ? [] : [{ status, size: group.length }, ...group.map((task) => ({ task }))];
  });
}

function summaryOf(task: Task, completed: Set<number>): string {
  if (task.status !== 'pending') return [task.owner, task.error ?? task.result].filter(Boolean).join(' · ');
  const awaited = task.depends_on.filter((id) => !completed.has(id)).map((id) => `#${id}`);
  const taker = task.assignee ?? (task.role && `any ${task.role}`);
  return [task.ready ? 'Ready' : `Waits for ${someOf(awaited)}`, taker && `for ${taker}`].filter(Boolean).join(' · ');
}

export function TaskList({ tasks, openId }: { tasks: Task[]; openId?: number }) {
  const { path } = useProject();
  const list = useRef<VListHandle>(null);
  const rows = rowsOf(tasks);
  const completed = new Set(tasks.flatMap(({ id, status }) => (status === 'completed' ? id : [])));
  useRowKeys(
    list,
    rows,
    ({ task }) => task !== undefined && task.id === openId,
    ({ task }) => task && path('tasks', task.id),
  );

  return (
    <section className="rows" aria-label="Tasks">
      <VList ref={list} data={rows}>
        {(row) =>
          row.task ? (
            <Link
              key={row.task.id}
              className="row"
              href={path('tasks', row.task.id)}
              aria-current={row.task.id === openId}
            >
              <span className="row-line">
                <span className="minor">#{row.task.id}</span>
                <span className="subject" dir="auto">
                  {row.task.subject}
                </span>
                <When ts={row.task.updated_ts} />
              </span>
              <span className="one-line minor">{summaryOf(row.task, completed)}</span>
            </Link>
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
