import { AgentMailError, LIMITS, quote } from '@agent-mail/protocol';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';

export const NOT_JSON = 'The body must be JSON. Send it with the header Content-Type: application/json.';

function toRefusal(error: FastifyError | Error, request: FastifyRequest): AgentMailError {
  if (error instanceof AgentMailError) return error;
  const status = 'statusCode' in error ? error.statusCode : undefined;
  if (status === 413 || status === 414) {
    return new AgentMailError(
      'too_large',
      `The request is larger than ${LIMITS.requestBytes / 2 ** 20} MiB, or its URL too long. Send less at a time.`,
    );
  }
  if (status === 415) return new AgentMailError('invalid_input', NOT_JSON);
  if (status && status < 500)
    return new AgentMailError(
      'invalid_input',
      `The request is malformed: ${quote(error.message)}. Correct it and send it again.`,
    );
  request.log.error({ err: error }, 'A request failed');
  return new AgentMailError('internal', 'The server failed; its log has the cause. Please report it.');
}

export function sendProblem(error: FastifyError | Error, request: FastifyRequest, reply: FastifyReply): void {
  const refusal = toRefusal(error, request);
  if (refusal.status === 429 || refusal.status === 503) reply.header('retry-after', '1');
  reply.code(refusal.status).type('application/problem+json').send(JSON.stringify(refusal.toProblem()));
}

export function sendNotFound(request: FastifyRequest, reply: FastifyReply): void {
  const route = quote(`${request.method} ${request.url.split('?')[0]}`);
  sendProblem(
    new AgentMailError('not_found', `There is no route ${route}. /v1/openapi.json lists them; MCP is at /mcp.`),
    request,
    reply,
  );
}
