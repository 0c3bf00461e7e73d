import type { Task } from '@agent-mail/protocol';
import { navigate, setParameter, useRoute } from '../state/navigation.ts';
import { WriteButton } from '../ui/read-only.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { useTaskPath } from './task-path.ts';

export const threadsOf = (tasks: Task[]) => [...new Set(tasks.flatMap(({ thread_id }) => thread_id ?? []))];

/** Which tasks are shown, and how. */
export function useFilters() {
  const { query } = useRoute();
  return { q: query.get('q')?.trim() ?? '', thread: query.get('thread') ?? '', isGraph: query.get('show') === 'graph' };
}

export function TaskFilters({ all }: { all: Task[] }) {
  const taskPath = useTaskPath();
  const { thread, isGraph } = useFilters();
  const threads = [...new Set([...threadsOf(all), thread])].filter(Boolean);
  return (
    <div className="list-header task-filters">
      <h1>Tasks</h1>
      <fieldset className="segments" aria-label="Show as">
        <button type="button" aria-pressed={!isGraph} onClick={() => setParameter('show', '')}>
          List
        </button>
        <button type="button" aria-pressed={isGraph} onClick={() => setParameter('show', 'graph')}>
          Graph
        </button>
      </fieldset>
      <WriteButton className="last" onClick={() => navigate(taskPath('new'))}>
        New task
      </WriteButton>
      <div className="finders">
        <SearchBox parameter="q" label="Find tasks" hint="Word, key or id" />
        <select
          aria-label="Tasks of the thread"
          value={thread}
          onChange={(event) => setParameter('thread', event.target.value)}
        >
          <option value="">All threads</option>
          {threads.map((id) => (
            <option key={id} value={id}>
              {id}
            </option>
          ))}
        </select>
      </div>
    </div>
  );
}
