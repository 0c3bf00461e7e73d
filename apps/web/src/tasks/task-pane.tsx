import type { Task } from '@agent-mail/protocol';
import { Markdown } from '../markdown/markdown.tsx';
import { useRoute } from '../state/navigation.ts';
import { Badge, taskLabel } from '../ui/badge.tsx';
import { Pending } from '../ui/failure.tsx';
import { PaneHeader } from '../ui/split-view.tsx';
import { Attempts } from './attempts.tsx';
import { TaskForm } from './form/task-form.tsx';
import { Outcome, Part } from './outcome.tsx';
import { useTask } from './queries.ts';
import { useStanding } from './standing.ts';
import { TaskActions } from './task-actions.tsx';
import { TaskDetails } from './task-details.tsx';
import { useTaskPath } from './task-path.ts';

function TaskArticle({ task, all, hasAttempts }: { task: Task; all: Task[]; hasAttempts: boolean }) {
  const standingOf = useStanding();
  const isWaiting = task.waits_for !== undefined || task.status === 'in_review';
  return (
    <article className="task" aria-label={`Task ${task.id}`}>
      {isWaiting && (
        <p className="verdict tone-plain" role="status">
          {standingOf(task)}
        </p>
      )}
      <TaskDetails task={task} all={all} />
      <TaskActions task={task} />
      <Part name="Note">{task.note && <p className="plain-text">{task.note}</p>}</Part>
      <Outcome work={task} />
      <Part name="Description">{task.description && <Markdown text={task.description} />}</Part>
      <Part name="Attempts">{hasAttempts && <Attempts taskId={task.id} />}</Part>
    </article>
  );
}

export function TaskPane({ id, all }: { id: number; all: Task[] }) {
  const taskPath = useTaskPath();
  const isEditing = useRoute().query.has('edit');
  const query = useTask(id);
  const { task, attempts = [] } = query.data ?? {};
  return (
    <>
      <PaneHeader back={taskPath()} title={task?.subject ?? `Task ${id}`}>
        <span>Task {id}</span>
        {task && <Badge label={taskLabel(task)} />}
      </PaneHeader>
      {!task && <Pending query={query} />}
      {task && isEditing && <TaskForm task={task} all={all} />}
      {task && !isEditing && <TaskArticle task={task} all={all} hasAttempts={attempts.length > 0} />}
    </>
  );
}

export function NewTaskPane({ all }: { all: Task[] }) {
  const taskPath = useTaskPath();
  return (
    <>
      <PaneHeader back={taskPath()} title="New task">
        <span>An agent can claim it as soon as it is created.</span>
      </PaneHeader>
      <TaskForm all={all} />
    </>
  );
}
