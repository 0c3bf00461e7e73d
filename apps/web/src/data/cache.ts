import { AgentMailError } from '@agent-mail/client';
import { QueryClient } from '@tanstack/react-query';

export type Topic =
  | 'status'
  | 'agents'
  | 'shutdowns'
  | 'threads'
  | 'search'
  | 'thread'
  | 'message'
  | 'human-mail'
  | 'reservations'
  | 'waits'
  | 'tasks'
  | 'checkouts';

/** Events refresh the cache by project and topic. */
export const keyOf = (project_key: string, topic: Topic, ...rest: unknown[]) => [
  'project',
  project_key,
  topic,
  ...rest,
];

const mayPass = (error: unknown) => error instanceof AgentMailError && error.status >= 429;

export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      // The server is often on this machine, where it answers with no network.
      networkMode: 'always',
      retry: false,
      refetchInterval: ({ state }) => mayPass(state.error) && 3000,
    },
  },
});
