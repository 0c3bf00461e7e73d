import type { Agent, Importance, Task } from '@agent-mail/protocol';

export type Tone = 'plain' | 'info' | 'good' | 'warn' | 'bad';
export type Label = readonly [text: string, tone: Tone];

export function Badge({ label: [text, tone] }: { label: Label }) {
  return <span className={`badge tone-${tone}`}>{text}</span>;
}

const STATES: Record<string, Label> = {
  idle: ['Idle', 'plain'],
  in_progress: ['In progress', 'info'],
  in_review: ['In review', 'warn'],
  blocked: ['Blocked', 'warn'],
  hil: ['Waiting for you', 'warn'],
  completed: ['Completed', 'good'],
  failed: ['Failed', 'bad'],
  pending: ['Pending', 'plain'],
  cancelled: ['Cancelled', 'plain'],
  retired: ['Retired', 'plain'],
  stale: ['Stale', 'bad'],
};

/** A newer server may know more states. */
export const stateLabel = (state: string): Label => STATES[state] ?? [state, 'plain'];

/** Silence is news only from an agent that has not finished. */
export function agentLabel({ state, liveness, task_id }: Agent): Label {
  const finished = state === 'completed' || state === 'failed';
  // A claim leaves the state that the agent last reported.
  if (liveness === 'active' && state === 'idle' && task_id !== null) return [`On task ${task_id}`, 'info'];
  if (liveness === 'stale' && state === 'idle') return ['Stale', 'plain'];
  return stateLabel(liveness === 'retired' || (liveness === 'stale' && !finished) ? liveness : state);
}

const WAITS = { dependencies: 'Waiting', files: 'Files held', assignee: 'Assigned' };

export const taskLabel = ({ status, waits_for }: Task): Label =>
  status === 'pending' ? [waits_for ? WAITS[waits_for.code] : 'Ready', 'plain'] : stateLabel(status);

const IMPORTANCE: Partial<Record<Importance, Label>> = {
  low: ['Low', 'plain'],
  high: ['High', 'warn'],
  urgent: ['Urgent', 'bad'],
};

export function ImportanceBadge({ importance }: { importance: Importance }) {
  const label = IMPORTANCE[importance];
  return label && <Badge label={label} />;
}
