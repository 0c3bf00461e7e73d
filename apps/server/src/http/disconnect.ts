import type { FastifyReply } from 'fastify';

/** A controller that aborts when the caller goes away before it has its answer. */
export function abortOnDisconnect({ raw: response }: FastifyReply): AbortController {
  const abort = new AbortController();
  if (response.destroyed) abort.abort();
  response.once('close', () => {
    if (!response.writableFinished) abort.abort();
  });
  return abort;
}
