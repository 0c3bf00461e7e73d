import { HUMAN, type Task } from '@agent-mail/protocol';
import { type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { useAction } from '../../data/action.ts';
import { hasCode } from '../../data/api.ts';
import { useReadOnly } from '../../data/queries.ts';
import { navigate } from '../../state/navigation.ts';
import { Failure } from '../../ui/failure.tsx';
import { WriteButton } from '../../ui/read-only.tsx';
import { announce, offerUndo } from '../../ui/toasts.tsx';
import { Changes, conditionOf } from '../changes.tsx';
import { useFilters } from '../task-filters.tsx';
import { useTaskPath } from '../task-path.ts';
import { BLANK, tidied, useTaskDraft } from './draft.ts';
import { TaskFields } from './task-fields.tsx';

/** Enter alone does not send, or an agent would claim a half-written task. */
function onKeyDown(event: KeyboardEvent<HTMLFormElement>) {
  if (event.key !== 'Enter' || !(event.target instanceof HTMLInputElement)) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) event.currentTarget.requestSubmit();
}

/** Edits the task, or without one makes a new task. */
export function TaskForm({ task, all }: { task?: Task; all: Task[] }) {
  const taskPath = useTaskPath();
  const { thread } = useFilters();
  const [opened, setOpened] = useState(task);
  const { edits, seen = opened, idempotencyKey, save, discard } = useTaskDraft(task?.id);
  const values = { ...(task ?? { ...BLANK, thread_id: thread || null }), ...edits };
  const { run, busy, error } = useAction();
  const isReadOnly = useReadOnly();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector('input')?.focus(), []);

  function close(id = task?.id) {
    discard();
    navigate(taskPath(id), { replace: true });
  }

  function discardWithUndo() {
    const address = location.href;
    close();
    if (Object.keys(edits).length === 0) return;
    offerUndo('Draft discarded.', () => {
      save({ edits, seen });
      navigate(address);
    });
  }

  function write(status?: 'pending') {
    const agent_name = HUMAN;
    if (!task || !seen)
      return run('create_task', { agent_name, ...tidied(values), subject: values.subject }, idempotencyKey);
    const if_updated_ts = conditionOf(seen, task);
    return run('update_task', { agent_name, task_id: task.id, if_updated_ts, status, ...tidied(edits) });
  }

  async function submit(status?: 'pending') {
    const result = await write(status);
    if (!result) return;
    announce(`Task ${result.task.id} is ${task ? 'saved' : 'created'}.`, result.warnings);
    close(result.task.id);
  }

  function onSeen(now: Task) {
    setOpened(now);
    save({ edits, seen: now });
  }

  const isClaimed = task?.status === 'in_progress';
  const needsTakingBack = isClaimed && hasCode(error, 'claim_conflict');
  return (
    <form
      ref={form}
      className="task task-form"
      aria-label={task ? `Edit task ${task.id}` : 'New task'}
      onKeyDown={onKeyDown}
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      <fieldset disabled={isReadOnly}>
        <TaskFields
          values={values}
          edit={(more) => save({ edits: { ...edits, ...more }, seen })}
          others={all.filter(({ id }) => id !== task?.id)}
        />
      </fieldset>
      {task && seen ? (
        <Changes seen={seen} task={task} onSeen={onSeen} error={needsTakingBack ? undefined : error} />
      ) : (
        <Failure error={error} />
      )}
      {needsTakingBack && (
        <p className="failure" role="alert">
          Nothing was saved: {task.owner} is working on this task, and relies on its assignee, paths and dependencies.
        </p>
      )}
      <div className="buttons">
        <WriteButton type="submit" className="primary" disabled={busy}>
          {task ? 'Save' : 'Create task'}
        </WriteButton>
        {needsTakingBack && (
          <WriteButton className="danger" onClick={() => submit('pending')}>
            Take it back and save
          </WriteButton>
        )}
        <button type="button" className="quiet" onClick={discardWithUndo}>
          Discard
        </button>
        {isClaimed && <span className="minor">{task.owner} is told of the change by mail.</span>}
      </div>
    </form>
  );
}
