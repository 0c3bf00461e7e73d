import { CLIENT_INFO_META_KEY, ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server';
import { callTool, unknownTool } from './call-tool.ts';
import { RESOURCE_TEMPLATES, RESOURCES, readResource } from './existing-callers/resources.ts';
import { instructionsFor } from './instructions.ts';
import type { JsonObject } from './json.ts';
import type { Caller } from './tool.ts';
import { toolsByName } from './tools/catalogue.ts';
import { listTools, type ToolSet } from './tools/listing.ts';

/** What a tool call says about the program that makes it. */
export interface HostCall {
  clientName: string;
  meta: JsonObject;
}

export interface ServerOptions extends Caller {
  version: string;
  toolSet: ToolSet;
  /** A warning about the host itself, to add to this call's result. */
  warningFor?(call: HostCall): Promise<string | undefined>;
}

/** An SDK server with our tools and resources. It serves one HTTP request, or one stdio connection. */
export function createServer({ version, toolSet, warningFor, ...caller }: ServerOptions): Server {
  const server = new Server(
    { name: 'agent-mail', version },
    { capabilities: { tools: {}, resources: {} }, instructions: instructionsFor(caller.defaults) },
  );
  const callerUntil = (cancelled: AbortSignal): Caller => ({ ...caller, signal: caller.signal ?? cancelled });

  server.setRequestHandler('tools/list', () => ({ tools: listTools(toolSet, caller.defaults, caller.isBrief) }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    if (!toolsByName.has(params.name)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, unknownTool(params.name).message);
    }
    // The newer revision names the client in each request, and the older ones in the handshake.
    const envelope: { [CLIENT_INFO_META_KEY]?: { name: string } } = mcpReq.envelope ?? {};
    const client = envelope[CLIENT_INFO_META_KEY] ?? server.getClientVersion();
    const warning = await warningFor?.({ clientName: client?.name ?? '', meta: mcpReq._meta ?? {} });
    return callTool(params.name, params.arguments, callerUntil(mcpReq.signal), warning);
  });
  server.setRequestHandler('resources/list', () => ({ resources: RESOURCES }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: RESOURCE_TEMPLATES }));
  server.setRequestHandler('resources/read', ({ params }, { mcpReq }) =>
    // Only programs read resources.
    readResource(params.uri, { ...callerUntil(mcpReq.signal), isBrief: false }),
  );
  return server;
}
