import { AgentMailError, type Client, clientOver, createClient } from '@agent-mail/client';
import type { Page } from '@agent-mail/protocol';
import { refusedToken, token } from '../state/session.ts';

const PATIENCE_MS = 20_000;

export const hasCode = (error: unknown, code: AgentMailError['code']): boolean =>
  error instanceof AgentMailError && error.code === code;

export function clientWith(token: string): Client {
  // One try, so that the person hears of a failure at once. The cache repeats reads by itself.
  const { call } = createClient({ url: location.origin, token, retrySeconds: 0 });
  return clientOver((name, input, options) =>
    call(name, input, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error) => {
      // The client's own wording is about the command line.
      const unanswered = error?.name === 'TimeoutError' || (hasCode(error, 'unavailable') && error.cause);
      if (!unanswered) throw error;
      throw new AgentMailError('unavailable', 'The server does not answer. Check that it is running, then try again.');
    }),
  );
}

/** The server, as the signed-in person. No call names an actor, so browsing keeps no agent alive. */
export const api = clientOver(async (name, input, options) => {
  const sent = token.get();
  try {
    return await clientWith(sent).call(name, input, options);
  } catch (error) {
    if (hasCode(error, 'unauthorized') && sent === token.get()) refusedToken.set(sent);
    throw error;
  }
});

/** Every page of a list that is ordered by id. */
export async function listAll<Item extends { id: number }>(
  fetchPage: (range: { limit: number; after_id?: number }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const all: Item[] = [];
  for (;;) {
    const { items, has_more } = await fetchPage({ limit: 500, after_id: all.at(-1)?.id });
    all.push(...items);
    if (!has_more) return all;
  }
}
