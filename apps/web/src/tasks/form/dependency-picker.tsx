import type { Task } from '@agent-mail/protocol';
import { useEffect, useRef, useState } from 'react';
import { Icon } from '../../ui/icon.tsx';
import { isNamedBy } from '../queries.ts';
import { nameOf } from '../wording.ts';

const MOST_OFFERED = 6;

interface Props {
  ids: number[];
  /** The tasks that can be chosen. */
  others: Task[];
  onIds(ids: number[]): void;
}

export function DependencyPicker({ ids, others, onIds }: Props) {
  const [typed, setTyped] = useState('');
  const input = useRef<HTMLInputElement>(null);
  const sought = typed.trim();
  // Text left here is no dependency, and a task that was saved without it would start too early.
  useEffect(() => input.current?.setCustomValidity(sought && 'Choose a task below, or clear this.'), [sought]);
  const chosen = new Set(ids);
  const isExact = ({ id, key }: Task) => Number([key, `${id}`, `#${id}`].includes(sought));
  const offered = others
    .filter((task) => sought && !chosen.has(task.id) && isNamedBy(task, sought))
    .sort((a, b) => isExact(b) - isExact(a));

  function choose(next: number[]) {
    onIds(next);
    setTyped('');
    input.current?.focus();
  }

  return (
    <div className="dependencies">
      <label className="field">
        Depends on
        <input
          ref={input}
          placeholder="Find a task by word, key or id"
          autoComplete="off"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={({ key }) => key === 'Enter' && offered[0] && choose([...ids, offered[0].id])}
        />
      </label>
      {sought && offered.length === 0 && <p className="minor">No further task matches.</p>}
      {offered.slice(0, MOST_OFFERED).map((task) => (
        <button key={task.id} type="button" className="as-link" onClick={() => choose([...ids, task.id])}>
          <span className="one-line">
            Add {nameOf(task)} {task.subject}
          </span>
        </button>
      ))}
      <ul>
        {others
          .filter(({ id }) => chosen.has(id))
          .map((task) => (
            <li key={task.id}>
              <span className="one-line">
                <span className="minor">{nameOf(task)}</span> {task.subject}
              </span>
              <button
                type="button"
                className="quiet last"
                aria-label={`Remove #${task.id}`}
                onClick={() => choose(ids.filter((id) => id !== task.id))}
              >
                <Icon name="close" />
              </button>
            </li>
          ))}
      </ul>
    </div>
  );
}
