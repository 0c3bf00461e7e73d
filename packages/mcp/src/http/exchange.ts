import type { IncomingHttpHeaders } from 'node:http';
import type { Client } from '@agent-mail/client';
import type { AgentMailError } from '@agent-mail/protocol';
import { isJSONRPCRequest, ProtocolErrorCode, type RequestId } from '@modelcontextprotocol/server';
import { isJsonObject } from '../json.ts';
import { describeRefusal } from '../results/render.ts';

export interface HttpRequest {
  method: string;
  headers: IncomingHttpHeaders;
  /** Parsed JSON. */
  body: unknown;
  /** The parameters of the URL. */
  tools?: string;
  results?: string;
  client: Client;
  /** Whoever owns the connection aborts this when the connection is lost. */
  abort: AbortController;
}

export interface HttpAnswer {
  status: number;
  headers: Record<string, string>;
  body?: string | ReadableStream<Uint8Array>;
}

export function headerOf({ headers }: Pick<HttpRequest, 'headers'>, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value.join(', ') : value;
}

/** The JSON-RPC method. */
export function methodOf({ body }: HttpRequest): unknown {
  return isJsonObject(body) ? body.method : undefined;
}

/** The id of a JSON-RPC request. A notification or a response has none. */
export function requestIdOf({ body }: HttpRequest): RequestId | undefined {
  return isJSONRPCRequest(body) ? body.id : undefined;
}

/** The JSON-RPC form of a refusal that comes before any handler runs. `id` is null where no request was read. */
export function errorAnswer(
  error: AgentMailError,
  rpcCode: number = ProtocolErrorCode.InvalidRequest,
  id: RequestId | null = null,
): HttpAnswer {
  const { code, message } = describeRefusal(error);
  return {
    status: error.status,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id, error: { code: rpcCode, message: `${code}: ${message}` } }),
  };
}
