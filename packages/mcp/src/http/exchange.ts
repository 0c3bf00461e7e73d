import type { IncomingHttpHeaders } from 'node:http';
import type { Client } from '@agent-mail/client';
import type { AgentMailError } from '@agent-mail/protocol';
import { ProtocolErrorCode } from '@modelcontextprotocol/server';
import { describeRefusal } from '../results/render.ts';

export interface HttpRequest {
  method: string;
  headers: IncomingHttpHeaders;
  /** Parsed JSON. */
  body: unknown;
  /** The `tools` parameter of the URL. */
  tools?: string;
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

export function jsonRpcAnswer(status: number, message: object): HttpAnswer {
  return {
    status,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', ...message }),
  };
}

/** The JSON-RPC form of a refusal that comes before any message is read. */
export function errorAnswer(error: AgentMailError, rpcCode: number = ProtocolErrorCode.InvalidRequest): HttpAnswer {
  const { code, message } = describeRefusal(error);
  return jsonRpcAnswer(error.status, { id: null, error: { code: rpcCode, message: `${code}: ${message}` } });
}
