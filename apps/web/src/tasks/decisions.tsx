/** The dialogs in which a person decides about a task. */

import { HUMAN, type Task } from '@agent-mail/protocol';
import { useState } from 'react';
import { showDialog } from '../ui/dialog.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { AgentSelect } from './agent-select.tsx';
import { HandedIn } from './outcome.tsx';
import { TaskDialog } from './task-dialog.tsx';

const lossOf = ({ status, owner }: Task) =>
  status === 'in_progress' && `${owner} loses the task and its files, and is told by mail. `;

export const Reopen = ({ task }: { task: Task }) => (
  <TaskDialog
    task={task}
    title={`Reopen task ${task.id}?`}
    verb="Reopen task"
    noteLabel="Note for whoever takes it next (optional)"
    act={(run, input) => run('update_task', { ...input, status: 'pending' })}
    done={`Task ${task.id} is pending again.`}
  >
    {(now) => <p>{lossOf(now)}An agent can claim it again. What was handed in stays under its attempts.</p>}
  </TaskDialog>
);

export const Cancel = ({ task }: { task: Task }) => (
  <TaskDialog
    task={task}
    title={`Cancel task ${task.id}?`}
    verb="Cancel task"
    noteLabel="Why (optional)"
    act={(run, input) => run('update_task', { ...input, status: 'cancelled' })}
    done={`Task ${task.id} is cancelled.`}
  >
    {(now) => (
      <p>{lossOf(now)}No agent can claim it, and tasks that need it completed keep waiting. You can reopen it later.</p>
    )}
  </TaskDialog>
);

/** Gives a pending task to another assignee, or one in review to another reviewer. */
export function Reassign({ task }: { task: Task }) {
  const isReview = task.status === 'in_review';
  const duty = isReview ? 'reviewer' : 'assignee';
  const [name, setName] = useState(isReview ? HUMAN : '');
  return (
    <TaskDialog
      task={task}
      title={`Reassign ${isReview ? 'the review of ' : ''}task ${task.id}?`}
      verb="Reassign"
      look="primary"
      act={(run, input) => run('update_task', { ...input, [duty]: name || null })}
      done={`Task ${task.id} now goes to ${name || 'anyone'}.`}
    >
      {(now) => (
        <>
          <p>
            Its {duty} is {now[duty] ?? 'anyone'}.
          </p>
          <AgentSelect duty={duty} value={name} onName={setName} isRequired={isReview} />
        </>
      )}
    </TaskDialog>
  );
}

const Approve = ({ task }: { task: Task }) => (
  <TaskDialog
    task={task}
    title={`Approve task ${task.id}?`}
    verb="Approve"
    look="primary"
    noteLabel="Note (optional)"
    act={(run, input) => run('review_task', { ...input, verdict: 'approve' })}
    done={`Task ${task.id} is approved.`}
  >
    {() => <p>It is then completed, and the tasks that depend on it can start.</p>}
  </TaskDialog>
);

const SendBack = ({ task }: { task: Task }) => (
  <TaskDialog
    task={task}
    title={`Send task ${task.id} back to ${task.owner}?`}
    verb="Send back"
    look="primary"
    noteLabel="What should change"
    needsNote
    act={(run, input) => run('review_task', { ...input, verdict: 'send_back' })}
    done={`Task ${task.id} is sent back.`}
  >
    {(now) => <HandedIn work={now} />}
  </TaskDialog>
);

export function ReviewButtons({ task }: { task: Task }) {
  return (
    <>
      <WriteButton className="primary" onClick={() => showDialog(<Approve task={task} />)}>
        Approve
      </WriteButton>
      <WriteButton onClick={() => showDialog(<SendBack task={task} />)}>Send back</WriteButton>
    </>
  );
}
