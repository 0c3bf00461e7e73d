import { randomUUID } from 'node:crypto';
import { AgentMailError } from '@agent-mail/protocol';
import { ProtocolErrorCode } from '@modelcontextprotocol/server';
import { isBriefForm } from '../brief/form.ts';
import type { ServerOptions } from '../server.ts';
import { parseToolSet } from '../tools/listing.ts';
import { answerBatch, isBatch } from './batch.ts';
import { errorAnswer, type HttpAnswer, type HttpRequest, headerOf, methodOf, requestIdOf } from './exchange.ts';
import { InFlightRequests, SESSION_HEADER } from './in-flight-requests.ts';
import { SdkHandler } from './sdk-handler.ts';

export interface HttpEndpoint {
  answer(request: HttpRequest): Promise<HttpAnswer>;
  /** Ends subscription streams, so that the HTTP server can stop. Calls go on: the service ends their waits. */
  close(): Promise<void>;
}

function withHeaders(answer: HttpAnswer, headers: Record<string, string>): HttpAnswer {
  return { ...answer, headers: { ...answer.headers, ...headers } };
}

function methodNotAllowed(): HttpAnswer {
  const refusal = new AgentMailError('invalid_input', 'This MCP endpoint has no standing stream or session; use POST.');
  return { ...withHeaders(errorAnswer(refusal), { allow: 'POST' }), status: 405 };
}

function refuse(request: HttpRequest, error: unknown): HttpAnswer {
  if (!(error instanceof AgentMailError)) throw error;
  const rpcCode = error.status < 500 ? ProtocolErrorCode.InvalidRequest : ProtocolErrorCode.InternalError;
  return errorAnswer(error, rpcCode, requestIdOf(request));
}

/** MCP over HTTP, for any web framework. Nothing of a request is kept once it has been answered. */
export function createHttpEndpoint(version: string): HttpEndpoint {
  const sdk = new SdkHandler();
  const inFlight = new InFlightRequests();
  let isClosed = false;

  async function serve(request: HttpRequest): Promise<HttpAnswer> {
    if (request.method !== 'POST') return methodNotAllowed();
    const options: ServerOptions = {
      version,
      toolSet: parseToolSet(request.tools),
      isBrief: isBriefForm(request.results),
      client: request.client,
      signal: request.abort.signal,
      isScript: headerOf(request, 'mcp-protocol-version') === undefined,
    };
    inFlight.abortIfCancellation(request);
    const answer = await sdk.answer(request, options);
    const isHandshake = methodOf(request) === 'initialize' && answer.status === 200;
    return isHandshake ? withHeaders(answer, { [SESSION_HEADER]: randomUUID() }) : answer;
  }

  const answerMessage = (request: HttpRequest) =>
    inFlight.track(request, () => serve(request)).catch((error: unknown) => refuse(request, error));

  return {
    async answer(request) {
      const answer = isBatch(request)
        ? await answerBatch(request, answerMessage).catch((error: unknown) => refuse(request, error))
        : await answerMessage(request);
      return isClosed ? withHeaders(answer, { connection: 'close' }) : answer;
    },

    async close() {
      isClosed = true;
      await sdk.close();
    },
  };
}
