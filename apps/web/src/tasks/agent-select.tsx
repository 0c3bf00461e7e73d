import { HUMAN } from '@agent-mail/protocol';
import { useWorkers } from './queries.ts';

interface Props {
  duty: 'assignee' | 'reviewer';
  value: string;
  onName(name: string): void;
  /** Whether the choice of nobody is left out. */
  isRequired?: boolean;
}

export function AgentSelect({ duty, value, onName, isRequired = false }: Props) {
  const names = new Map(
    useWorkers().map(({ name, role, liveness }) => [
      name,
      [name, role, liveness === 'stale' && 'stale'].filter(Boolean).join(' · '),
    ]),
  );
  if (duty === 'reviewer' || value === HUMAN) names.set(HUMAN, 'You (human)');
  if (value && !names.has(value)) names.set(value, `${value} · retired`);
  return (
    <label className="field">
      {duty === 'assignee' ? 'Assignee' : 'Reviewer'}
      <select value={value} onChange={(event) => onName(event.target.value)}>
        {!isRequired && <option value="">{duty === 'assignee' ? 'Anyone' : 'No review'}</option>}
        {[...names].map(([name, text]) => (
          <option key={name} value={name}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
