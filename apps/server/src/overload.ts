import { AgentMailError } from '@agent-mail/protocol';

/** What one server takes on at once. Past a bound the answer is a quick 503, which costs less than a slow one. */
export const DEFAULT_BOUNDS = {
  writersPerProject: 1000,
  waiters: 10_000,
  streams: 1000,
  /** Waits included. */
  requests: 12_000,
  requestBytes: 128 * 1024 * 1024,
  connections: 16_000,
};

export type Bounds = typeof DEFAULT_BOUNDS;

export function overloaded(what: string): AgentMailError {
  return new AgentMailError('unavailable', `The server has too many ${what}, so nothing was done. Try again shortly.`);
}
