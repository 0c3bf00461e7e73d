import { AgentMailError, type Client, clientOver, createClient } from '@agent-mail/client';
import type { Worker } from '../state/worker.ts';

/** For a call that does not wait. A server that is away must not hold up a stop for long. */
const PATIENCE_MS = 8000;
/** Short, since whatever matters is kept on disk and sent again. */
const RETRY_SECONDS = 1;

/** A client whose every call ends, even when the server accepts it and then says nothing. */
export function connect(url: string, token: string | undefined): Client {
  const { call } = createClient({ url, token, retrySeconds: RETRY_SECONDS });
  return clientOver(async (name, input, options = {}) => {
    const limit = new AbortController();
    const giveUp = () => limit.abort(options.signal?.reason ?? noAnswer(url));
    const timer = setTimeout(giveUp, PATIENCE_MS + Number(input.wait_seconds ?? 0) * 1000);
    options.signal?.throwIfAborted();
    options.signal?.addEventListener('abort', giveUp);
    try {
      return await call(name, input, { ...options, signal: limit.signal });
    } finally {
      clearTimeout(timer);
      options.signal?.removeEventListener('abort', giveUp);
    }
  });
}

function noAnswer(url: string): AgentMailError {
  const detail = `No answer from Agent Mail at ${url}. Start it with "agent-mail serve", or set AGENT_MAIL_URL.`;
  return new AgentMailError('unavailable', detail);
}

/** Whether the same call may succeed later. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof AgentMailError) || error.status >= 500 || error.code === 'rate_limited';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The arguments that name a worker's agent. */
export function agentOf({ id, record }: Worker): { project_key: string; agent_name: string } {
  return { project_key: record.project_key, agent_name: id };
}

export function threadOf({ id }: Worker): string {
  return `worker:${id}`;
}
