import { useStatus } from '../data/queries.ts';
import { Icon } from '../ui/icon.tsx';

const ALL = 'all';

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
      <select aria-label="Add a recipient" value="" onChange={(event) => add(event.target.value)}>
        <option value="" disabled>
          Add…
        </option>
        {others.map((name) => (
          <option key={name} value={name}>
            {labelOf(name)}
          </option>
        ))}
      </select>
    </fieldset>
  );
}
