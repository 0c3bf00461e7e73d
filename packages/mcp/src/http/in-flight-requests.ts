import { isJsonObject } from '../json.ts';
import { type HttpAnswer, type HttpRequest, headerOf, requestIdOf } from './exchange.ts';

export const SESSION_HEADER = 'mcp-session-id';

/** Why a request was aborted, when its own client asked for that. */
const CANCELLED = new Error('The caller cancelled the request.');

/**
 * A cancelled request should get no response, yet its POST must be answered with JSON or an event stream. A stream that
 * ends with no event is both. It has no event id either, so no client tries to resume it.
 */
export const NO_RESPONSE: HttpAnswer = {
  status: 200,
  headers: { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' },
  body: ': cancelled\n\n',
};

/**
 * Before the 2026-07-28 revision, a client cancels with a second POST that names a request id. Clients use the same
 * ids, so the session id tells them apart. It means nothing else: it is not stored, and any value is accepted.
 */
function keyOf(request: HttpRequest, requestId: unknown): string | undefined {
  const session = headerOf(request, SESSION_HEADER);
  const isId = typeof requestId === 'string' || typeof requestId === 'number';
  return session && isId ? `${session} ${typeof requestId} ${requestId}` : undefined;
}

export class InFlightRequests {
  readonly #keys = new Map<AbortController, string | undefined>();

  /** Gives the answer of `work`, or `NO_RESPONSE` if the request was cancelled meanwhile. */
  async track(request: HttpRequest, work: () => Promise<HttpAnswer>): Promise<HttpAnswer> {
    this.#keys.set(request.abort, keyOf(request, requestIdOf(request)));
    try {
      const answer = await work();
      return request.abort.signal.reason === CANCELLED ? NO_RESPONSE : answer;
    } finally {
      this.#keys.delete(request.abort);
    }
  }

  /** Aborts the request that `request` names, if it is a cancellation. */
  abortIfCancellation(request: HttpRequest): void {
    const { body } = request;
    if (!isJsonObject(body) || body.method !== 'notifications/cancelled' || !isJsonObject(body.params)) return;
    const cancelled = keyOf(request, body.params.requestId);
    if (!cancelled) return;
    for (const [abort, key] of this.#keys) if (key === cancelled) abort.abort(CANCELLED);
  }
}
