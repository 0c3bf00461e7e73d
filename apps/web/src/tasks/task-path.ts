import { useProject } from '../data/project.ts';
import { useRoute } from '../state/navigation.ts';
import type { Query } from '../state/routes.ts';

/** Addresses within Tasks, which keep the search, the thread and the choice of list or graph. */
export function useTaskPath() {
  const { path } = useProject();
  const { q, thread, show } = Object.fromEntries(useRoute().query);
  return (item?: number | 'new', more?: Query) => path('tasks', item, { q, thread, show, ...more });
}
