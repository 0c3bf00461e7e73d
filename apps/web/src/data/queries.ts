import { HUMAN, scopeCovers } from '@agent-mail/protocol';
import { useQuery } from '@tanstack/react-query';
import { api, listAll } from './api.ts';
import { keyOf, type Topic } from './cache.ts';
import { useProject } from './project.ts';

/** For what changes with no event: new projects, heartbeats, repeated reports and acknowledgements that fall overdue. */
export const POLL_MS = 5000;

type Options = {
  enabled?: boolean;
  refetchInterval?: number;
  refetchIntervalInBackground?: boolean;
  staleTime?: number;
  gcTime?: number;
};

export function useProjectQuery<Data>(
  [topic, ...rest]: [Topic, ...unknown[]],
  fetch: (project_key: string) => Promise<Data>,
  options?: Options,
) {
  const { project_key } = useProject();
  return useQuery({ queryKey: keyOf(project_key, topic, ...rest), queryFn: () => fetch(project_key), ...options });
}

export const useProjects = () =>
  useQuery({
    queryKey: ['projects'],
    queryFn: () => listAll((range) => api.list_projects({ include_needs_you: true, ...range })),
    refetchInterval: POLL_MS,
    // The title and the notifications matter most while the tab is hidden.
    refetchIntervalInBackground: true,
  });

/** The inbox acts as `human`, which weaker tokens may not. A token's scope never changes. */
export function useReadOnly(): boolean {
  const { data } = useQuery({
    queryKey: ['scope'],
    queryFn: () => api.read_scope(),
    staleTime: Number.POSITIVE_INFINITY,
  });
  return data !== undefined && !scopeCovers(data.scope, 'human');
}

/** These two are on every screen and kept fresh by events, so one more reader is no reason to fetch. */
const SHARED = { staleTime: POLL_MS };

export const useStatus = () =>
  useProjectQuery(['status'], (project_key) => api.project_status({ project_key }), {
    ...SHARED,
    refetchInterval: POLL_MS,
    refetchIntervalInBackground: true,
  });

export const readUnreadMail = (project_key: string) =>
  api.fetch_inbox({ project_key, agent_name: HUMAN, unread_only: true, include_bodies: false, limit: 500 });

export const useUnreadMail = () => useProjectQuery(['human-mail', 'unread'], readUnreadMail, SHARED);

export const useReservations = () =>
  useProjectQuery(['reservations', 'live'], (project_key) =>
    listAll((range) => api.list_file_reservations({ project_key, ...range })),
  );

export const useTasks = (status?: 'in_progress') =>
  useProjectQuery(['tasks', 'list', status], (project_key) =>
    listAll((range) => api.list_tasks({ project_key, status, ...range })),
  );

/** No id, no message. With a `phase`, a copy that was read in another phase is not used. */
export const useMessage = (message_id: number | undefined, phase?: 'closed') =>
  useProjectQuery(
    ['message', message_id, phase],
    (project_key) => api.read_message({ project_key, message_id: message_id as number }),
    { enabled: message_id !== undefined },
  ).data;

export const useCheckouts = () =>
  useProjectQuery(['checkouts'], (project_key) => api.list_checkouts({ project_key }), { refetchInterval: POLL_MS });

/** A wait that has run out leaves the list with no event. */
export const useWaits = () =>
  useProjectQuery(['waits'], (project_key) => api.list_waits({ project_key }), { refetchInterval: POLL_MS });
