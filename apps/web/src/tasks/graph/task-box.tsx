import type { Task } from '@agent-mail/protocol';
import { useEffect, useRef } from 'react';
import { taskLabel } from '../../ui/badge.tsx';
import { Link } from '../../ui/link.tsx';
import { useTaskPath } from '../task-path.ts';
import { nameOf } from '../wording.ts';
import { BOX } from './layout.ts';

interface Props {
  task: Task;
  standing: string;
  isOutside: boolean;
  isOpen: boolean;
}

/** The whole sentence would be cut off before its point. */
function shortWaitOf({ waits_for }: Task): string | undefined {
  if (waits_for?.task_ids) return `Waits for ${waits_for.task_ids.map((id) => `#${id}`).join(', ')}`;
  return waits_for?.code === 'files' ? `Held by ${waits_for.agents?.join(', ')}` : undefined;
}

export function TaskBox({ task, standing, isOutside, isOpen }: Props) {
  const taskPath = useTaskPath();
  const box = useRef<HTMLLIElement>(null);
  // The task's pane takes room from the picture.
  useEffect(() => {
    if (isOpen) box.current?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [isOpen]);

  const [state, tone] = taskLabel(task);
  const title = [
    task.subject,
    isOutside && (task.thread_id ? `In the thread ${task.thread_id}` : 'In no thread'),
    standing,
    task.depends_on.length > 0 && `Depends on ${task.depends_on.map((id) => `#${id}`).join(', ')}`,
  ];
  return (
    <li ref={box} style={{ width: BOX.width, height: BOX.height }}>
      <Link
        className={`task-box tone-${tone}${isOutside ? ' outside' : ''}`}
        data-state={state}
        href={taskPath(task.id)}
        aria-current={isOpen}
        title={title.filter(Boolean).join('\n')}
      >
        <span className="state">
          <span className="one-line">{nameOf(task)}</span> <strong>{state}</strong>
        </span>{' '}
        <span className="clamped" dir="auto">
          {task.subject}
        </span>{' '}
        <span className="standing one-line">{shortWaitOf(task) ?? standing}</span>
      </Link>
    </li>
  );
}
