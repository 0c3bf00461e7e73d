import type { Task } from '@agent-mail/protocol';
import { api, listAll } from '../data/api.ts';
import { useProjectQuery, useStatus } from '../data/queries.ts';

/** A task with its texts whole, and its attempts up to the given one. */
export const useTask = (task_id: number, attempt?: number) =>
  useProjectQuery(['tasks', task_id, attempt], (project_key) => api.read_task({ project_key, task_id, attempt }));

/** The server searches, since a list has only the start of each long text. */
export const useFoundTasks = (query: string) =>
  useProjectQuery(
    ['tasks', 'found', query],
    (project_key) => listAll((range) => api.list_tasks({ project_key, query, ...range })),
    { enabled: query !== '' },
  );

/** Whether the text is the task's id, or part of its key or subject. */
export function isNamedBy({ id, key, subject }: Task, text: string): boolean {
  const sought = text.toLowerCase();
  return sought.replace(/^#/, '') === String(id) || [key, subject].some((name) => name?.toLowerCase().includes(sought));
}

/** The agents that have not retired. */
export const useWorkers = () => useStatus().data?.agents.filter(({ liveness }) => liveness !== 'retired') ?? [];
