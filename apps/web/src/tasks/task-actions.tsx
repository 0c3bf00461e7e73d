import type { Task } from '@agent-mail/protocol';
import { navigate } from '../state/navigation.ts';
import { showDialog } from '../ui/dialog.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { Cancel, Reassign, Reopen, ReviewButtons } from './decisions.tsx';
import { useTaskPath } from './task-path.ts';

export function TaskActions({ task }: { task: Task }) {
  const taskPath = useTaskPath();
  const { id, status, assignee } = task;
  const isInReview = status === 'in_review';
  return (
    <div className="buttons">
      {isInReview && <ReviewButtons task={task} />}
      <WriteButton onClick={() => navigate(taskPath(id, { edit: 1 }))}>Edit</WriteButton>
      {(isInReview || (status === 'pending' && assignee)) && (
        <WriteButton onClick={() => showDialog(<Reassign task={task} />)}>Reassign</WriteButton>
      )}
      {status !== 'pending' && !isInReview && (
        <WriteButton onClick={() => showDialog(<Reopen task={task} />)}>Reopen</WriteButton>
      )}
      {status !== 'completed' && status !== 'cancelled' && (
        <WriteButton onClick={() => showDialog(<Cancel task={task} />)}>Cancel task</WriteButton>
      )}
    </div>
  );
}
