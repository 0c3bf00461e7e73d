import type { Client } from '@agent-mail/client';
import { createHttpEndpoint, errorAnswer, type HttpAnswer } from '@agent-mail/mcp';
import { AgentMailError } from '@agent-mail/protocol';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { abortOnDisconnect } from './disconnect.ts';

/** Existing callers use all of these, and follow no redirect. */
const MCP_PATHS = ['/mcp', '/mcp/', '/api', '/api/'];

const JSON_RPC_PARSE_ERROR = -32700;

export interface McpRouteOptions {
  version: string;
  clientFor(request: FastifyRequest): Client;
}

function send(reply: FastifyReply, { status, headers, body }: HttpAnswer): FastifyReply {
  return reply.code(status).headers(headers).send(body);
}

export function registerMcpRoutes(app: FastifyInstance, { version, clientFor }: McpRouteOptions): void {
  const endpoint = createHttpEndpoint(version);
  app.addHook('preClose', () => endpoint.close());

  app.register(async (scope) => {
    // A body that cannot be read is refused in JSON-RPC. Access is refused as on every other route.
    scope.setErrorHandler((error, _request, reply) => {
      if (!(error instanceof AgentMailError)) throw error;
      if (error.code === 'invalid_input') return send(reply, errorAnswer(error, JSON_RPC_PARSE_ERROR));
      if (error.code === 'too_large') return send(reply, errorAnswer(error));
      throw error;
    });

    for (const url of MCP_PATHS) {
      scope.route<{ Querystring: Partial<Record<'tools' | 'results', string | string[]>> }>({
        method: ['GET', 'POST', 'DELETE'],
        url,
        async handler(request, reply) {
          const { method, headers, body, query } = request;
          const [tools, results] = [query.tools?.toString(), query.results?.toString()];
          const abort = abortOnDisconnect(reply);
          return send(
            reply,
            await endpoint.answer({ method, headers, body, tools, results, client: clientFor(request), abort }),
          );
        },
      });
    }
  });
}
