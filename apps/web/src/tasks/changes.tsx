/** A write goes through only for the task as the person saw it. This says what has changed since, and takes their word. */

import type { Task } from '@agent-mail/protocol';
import { hasCode } from '../data/api.ts';
import { stateLabel } from '../ui/badge.tsx';
import { Failure } from '../ui/failure.tsx';

const FIELD_NAMES = {
  status: 'Status',
  owner: 'Owner',
  attempt: 'Attempt',
  result: 'Result',
  error: 'Error',
  evidence: 'Evidence',
  commit: 'Commit',
  note: 'Note',
  subject: 'Subject',
  description: 'Description',
  key: 'Key',
  priority: 'Priority',
  thread_id: 'Thread',
  assignee: 'Assignee',
  pinned: 'Pinned',
  role: 'Role',
  reviewer: 'Reviewer',
  depends_on: 'Depends on',
  ready_when: 'Ready when',
  paths: 'Paths',
  max_attempts: 'Most attempts',
} satisfies Partial<Record<keyof Task, string>>;
type Field = keyof typeof FIELD_NAMES;

const changedFields = (seen: Task, task: Task) =>
  (Object.keys(FIELD_NAMES) as Field[]).filter((field) => JSON.stringify(seen[field]) !== JSON.stringify(task[field]));

/** The `if_updated_ts` of a write. A change that there is nothing to show of, such as of readiness, is no obstacle. */
export const conditionOf = (seen: Task, task: Task) => (changedFields(seen, task).length > 0 ? seen : task).updated_ts;

function textOf(task: Task, field: Field): string {
  const value = field === 'status' ? stateLabel(task.status)[0] : task[field];
  if (Array.isArray(value)) return value.join(', ');
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');
}

interface Props {
  seen: Task;
  task: Task;
  onSeen(task: Task): void;
  /** Of the last write. */
  error: unknown;
}

export function Changes({ seen, task, onSeen, error }: Props) {
  const fields = changedFields(seen, task);
  const isRefused = hasCode(error, 'task_changed');
  if (fields.length === 0) {
    if (!isRefused) return <Failure error={error} />;
    return <p role="status">Nothing has been done yet. Try again if you still want to.</p>;
  }
  return (
    <>
      <div className="verdict tone-warn changes" role="alert">
        <strong>{isRefused && 'Nothing was done. '}This task has changed since you began. It now has:</strong>
        <dl className="details">
          {fields.map((field) => (
            <div key={field}>
              <dt>{FIELD_NAMES[field]}</dt>
              <dd className="plain-text" dir="auto">
                {textOf(task, field) || 'None'}
              </dd>
            </div>
          ))}
        </dl>
        <button type="button" onClick={() => onSeen(task)}>
          I have seen this
        </button>
      </div>
      {!isRefused && <Failure error={error} />}
    </>
  );
}
