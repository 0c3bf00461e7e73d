import { HUMAN, type Task } from '@agent-mail/protocol';
import { useStatus } from '../data/queries.ts';

function standingOf({ status, waits_for, role, owner, reviewer, error, result }: Task): string {
  // That detail has the dependencies' statuses as the API spells them.
  if (waits_for?.code === 'dependencies') return `Waits for ${waits_for.detail.replaceAll('_', ' ')}`;
  if (waits_for) return `Waits for ${waits_for.detail}`;
  if (status === 'pending') return `Ready for ${role ? `any ${role}` : 'anyone'}`;
  if (status === 'in_review') return reviewer === HUMAN ? 'Waits for your review' : `Waits for review by ${reviewer}`;
  return [owner, error ?? result].filter(Boolean).join(' · ');
}

/** Says in a line what a task waits for, or who has it. */
export function useStanding(): (task: Task) => string {
  const attention = useStatus().data?.attention ?? [];
  const retired = new Map(
    attention.flatMap(({ kind, task_id, agent_name }) => (kind === 'task_unclaimable' ? [[task_id, agent_name]] : [])),
  );
  return (task) => `${retired.has(task.id) ? `${retired.get(task.id)} has retired. ` : ''}${standingOf(task)}`;
}
