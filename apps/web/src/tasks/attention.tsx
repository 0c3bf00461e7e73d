/** What a person decides about a task without leaving Needs you. */

import { type Attention, needsPerson } from '@agent-mail/protocol';
import { useState } from 'react';
import { api } from '../data/api.ts';
import { useProject } from '../data/project.ts';
import { useStatus } from '../data/queries.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { showDialog } from '../ui/dialog.tsx';
import { Failure, Pending } from '../ui/failure.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { Reassign, ReviewButtons } from './decisions.tsx';
import { HandedIn, Part } from './outcome.tsx';
import { useTask } from './queries.ts';

/** Each is read again whenever a task changes. Those after them show as a line and a link until their turn comes. */
const MOST_REVIEWS = 20;

function Review({ taskId }: { taskId: number }) {
  const query = useTask(taskId);
  if (!query.data) return <Pending query={query} />;
  const { task } = query.data;
  return (
    <>
      {task.description && (
        <details>
          <summary>What was asked</summary>
          <Markdown text={task.description} />
        </details>
      )}
      <Part name="Note on the last attempt">{task.note && <p className="plain-text">{task.note}</p>}</Part>
      <HandedIn work={task} />
      {task.status === 'in_review' && (
        <div className="buttons">
          <ReviewButtons task={task} />
        </div>
      )}
    </>
  );
}

/** An agent may retire with hundreds of tasks, so each is read only on request. */
function ReassignButton({ taskId }: { taskId: number }) {
  const { project_key } = useProject();
  const [error, setError] = useState<unknown>();
  const open = () =>
    api.read_task({ project_key, task_id: taskId }).then(({ task }) => {
      setError(undefined);
      showDialog(<Reassign task={task} />);
    }, setError);
  return (
    <div className="buttons">
      <WriteButton onClick={open}>Reassign</WriteButton>
      <Failure error={error} />
    </div>
  );
}

export function TaskDecision({ item: { kind, task_id } }: { item: Attention }) {
  const reviews = useStatus().data?.attention.filter((item) => item.kind === 'review' && needsPerson(item)) ?? [];
  if (task_id === undefined) return null;
  if (kind === 'task_unclaimable') return <ReassignButton taskId={task_id} />;
  return (
    kind === 'review' &&
    reviews.slice(0, MOST_REVIEWS).some((item) => item.task_id === task_id) && <Review taskId={task_id} />
  );
}
