import { HUMAN, type Task } from '@agent-mail/protocol';
import { askToConfirm } from '../ui/confirm.tsx';

function confirmStatus({ id, owner, status: now }: Task, status: 'pending' | 'cancelled'): void {
  const [verb, done] = status === 'pending' ? ['Reopen', 'pending again'] : ['Cancel', 'cancelled'];
  const loss = now === 'in_progress' ? `${owner} loses the task and its files, and is told by mail. ` : '';
  const effect =
    status === 'pending'
      ? 'Its result, error and evidence are cleared, and an agent can claim it again.'
      : 'No agent can claim it, and tasks that need it completed keep waiting. You can reopen it later.';
  askToConfirm({
    title: `${verb} task ${id}?`,
    consequence: loss + effect,
    verb: `${verb} task`,
    act: (run) => run('update_task', { agent_name: HUMAN, task_id: id, status }),
    done: `Task ${id} is ${done}.`,
  });
}

export function TaskActions({ task }: { task: Task }) {
  return (
    <div className="buttons">
      {task.status !== 'pending' && (
        <button type="button" onClick={() => confirmStatus(task, 'pending')}>
          Reopen
        </button>
      )}
      {task.status !== 'completed' && task.status !== 'cancelled' && (
        <button type="button" onClick={() => confirmStatus(task, 'cancelled')}>
          Cancel task
        </button>
      )}
    </div>
  );
}
