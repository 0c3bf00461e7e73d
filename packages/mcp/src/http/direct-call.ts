import {
  classifyInboundRequest,
  type RequestId,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { callTool } from '../call-tool.ts';
import { isJsonObject, type JsonObject } from '../json.ts';
import { SERVER_NAME, type ServerOptions } from '../server.ts';
import { toolsByName } from '../tools/catalogue.ts';
import { type HttpAnswer, type HttpRequest, headerOf, jsonRpcAnswer } from './exchange.ts';

// The SDK builds a server, a transport and web streams for each request, which costs more than most tools do.
// So a `tools/call` that is right in every way is answered here. All else, every protocol error too, is the SDK's.

const MODERN_REVISION = '2026-07-28';
const PLAIN_PARAMS = new Set(['name', 'arguments', '_meta']);

export interface DirectCall {
  id: RequestId;
  name: string;
  sent?: JsonObject;
  isModern: boolean;
}

export function asDirectCall(request: HttpRequest): DirectCall | undefined {
  const { body } = request;
  if (!isJsonObject(body) || body.method !== 'tools/call' || !isJsonObject(body.params)) return undefined;
  const { name } = body.params;
  const sent = body.params.arguments ?? undefined;
  if (typeof name !== 'string' || !toolsByName.has(name) || !(sent === undefined || isJsonObject(sent)))
    return undefined;
  if (!Object.keys(body.params).every((key) => PLAIN_PARAMS.has(key))) return undefined;

  const protocolVersionHeader = headerOf(request, 'mcp-protocol-version');
  const mcpMethodHeader = headerOf(request, 'mcp-method');
  const route = classifyInboundRequest({ httpMethod: request.method, protocolVersionHeader, mcpMethodHeader, body });
  const call = { id: body.id as RequestId, name, sent, isModern: route.kind === 'modern' };
  if (route.kind === 'legacy') {
    const isSupported = !protocolVersionHeader || SUPPORTED_PROTOCOL_VERSIONS.includes(protocolVersionHeader);
    return route.reason === 'no-claim' && isSupported ? call : undefined;
  }
  const hasHeaders =
    protocolVersionHeader === MODERN_REVISION &&
    mcpMethodHeader === 'tools/call' &&
    headerOf(request, 'mcp-name') === name;
  return route.kind === 'modern' && route.messageKind === 'request' && hasHeaders ? call : undefined;
}

export async function answerDirectly(
  { id, name, sent, isModern }: DirectCall,
  options: ServerOptions,
): Promise<HttpAnswer> {
  const result = await callTool(name, sent, options);
  if (!isModern) return jsonRpcAnswer(200, { id, result });
  const _meta = { [SERVER_INFO_META_KEY]: { name: SERVER_NAME, version: options.version } };
  return jsonRpcAnswer(200, { id, result: { ...result, resultType: 'complete', _meta } });
}
