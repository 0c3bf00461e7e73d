import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { AgentMailError, LIMITS, quote } from '@agent-mail/protocol';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';

const NOT_JSON = 'The body must be JSON. Send it with the header Content-Type: application/json.';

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
  if (refusal.status === 429 || refusal.status === 503)
    reply.header('retry-after', String(refusal.facts.retry_after_seconds ?? 1));
  if (refusal.status === 401) reply.header('www-authenticate', 'Bearer');
  reply.code(refusal.status).type('application/problem+json').send(JSON.stringify(refusal.toProblem()));
}

export function noSuchRoute({ method, url }: FastifyRequest): AgentMailError {
  const route = quote(`${method} ${url.split('?')[0]}`);
  return new AgentMailError('not_found', `There is no route ${route}. /v1/openapi.json lists them; MCP is at /mcp.`);
}

/** For what is too broken to become a request: there is only the socket to write to. */
export function sendRawProblem(error: Error & { code: string }, socket: Socket): void {
  const refusal =
    error.code === 'HPE_HEADER_OVERFLOW'
      ? new AgentMailError('too_large', 'The URL and headers are too long. Shorten the arguments in them.')
      : new AgentMailError('invalid_input', `The request is not complete, valid HTTP (${error.code}). Send it again.`);
  const body = JSON.stringify(refusal.toProblem());
  const head = [
    `HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}`,
    'Content-Type: application/problem+json',
    `Content-Length: ${Buffer.byteLength(body)}`,
    'Connection: close',
  ];
  // Ended before it is destroyed, since closing with input unread would reset the connection and lose the answer.
  if (socket.writable) socket.end(`${head.join('\r\n')}\r\n\r\n${body}`);
  setTimeout(() => socket.destroy(), 1000).unref();
}
