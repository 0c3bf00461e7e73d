import { followEvents } from '@agent-mail/client';
import { useEffect, useState } from 'react';
import { token } from '../state/session.ts';
import { api, hasCode } from './api.ts';
import { EVERYTHING, refresh, refreshFor, refreshHistory } from './refresh.ts';

export type Connection = 'connecting' | 'open' | 'lost';

const RESTART_MS = 2000;

async function follow(project_key: string, signal: AbortSignal, report: (state: Connection) => void): Promise<void> {
  for (let isRestart = false; !signal.aborted; isRestart = true) {
    try {
      const { cursor: after } = await api.project_status({ project_key });
      // Whatever happened before this cursor will never come as an event.
      if (isRestart) refreshHistory(project_key);
      const onConnection = (state: Connection) => {
        report(state);
        if (state === 'open') refresh(project_key, EVERYTHING);
      };
      const options = { url: location.origin, token: token.get(), project_key, after, signal, onConnection };
      for await (const event of followEvents(options)) refreshFor(project_key, event);
    } catch (error) {
      if (signal.aborted) return;
      report('lost');
      // A deleted project or a revoked token shows when the status is read.
      refresh(project_key, ['status']);
      if (!hasCode(error, 'cursor_expired')) await new Promise((resolve) => setTimeout(resolve, RESTART_MS));
    }
  }
}

/** Keeps all that is shown of a project up to date. */
export function useLiveUpdates(project_key: string): Connection {
  const [connection, setConnection] = useState<Connection>('connecting');
  useEffect(() => {
    const stop = new AbortController();
    void follow(project_key, stop.signal, setConnection);
    return () => stop.abort();
  }, [project_key]);
  return connection;
}
