import { useStatus } from '../data/queries.ts';
import { Icon } from '../ui/icon.tsx';
import { RecipientPicker } from './recipient-picker.tsx';

const ALL = 'all';

/**
 * A whole name, or the start of only one agent's. Agents that are already chosen count too, or `Ann` typed twice would
 * add Anna. Part of "all" chooses nothing, since `Al` may be meant for an agent that has gone.
 */
function nameMeantBy(letters: string, agents: string[]): string | undefined {
  const whole = [ALL, ...agents].find((name) => name.toLowerCase() === letters);
  const started = agents.filter((name) => name.toLowerCase().startsWith(letters));
  return whole ?? (started.length === 1 ? started[0] : undefined);
}

export function Recipients({ names, onChange }: { names: string[]; onChange(names: string[]): void }) {
  const agents = useStatus().data?.agents.map(({ name }) => name) ?? [];
  const others = [ALL, ...agents.sort((a, b) => a.localeCompare(b))].filter((name) => !names.includes(name));
  const add = (name: string) => onChange(name === ALL ? [ALL] : [...names.filter((other) => other !== ALL), name]);
  const labelOf = (name: string) => (name === ALL ? 'All agents' : name);
  return (
    <fieldset className="recipients" aria-label="To">
      <span className="minor">To</span>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          className="chip"
          aria-label={`Remove ${labelOf(name)}`}
          onClick={() => onChange(names.filter((other) => other !== name))}
        >
          <span className="one-line">{labelOf(name)}</span>
          <Icon name="close" />
        </button>
      ))}
      <RecipientPicker
        names={others}
        nameMeantBy={(letters) => nameMeantBy(letters, agents)}
        labelOf={labelOf}
        onPick={add}
      />
    </fieldset>
  );
}
