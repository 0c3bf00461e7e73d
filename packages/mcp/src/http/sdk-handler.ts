import { AgentMailError } from '@agent-mail/protocol';
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { isJsonObject } from '../json.ts';
import { createServer, type ServerOptions } from '../server.ts';
import { type HttpAnswer, type HttpRequest, headerOf, methodOf } from './exchange.ts';

const PROTOCOL_HEADERS = ['mcp-protocol-version', 'mcp-method', 'mcp-name'];

/** The SDK's serving of both revisions, made to answer in plain JSON whatever the caller says it accepts. */
export class SdkHandler {
  readonly #optionsOf = new WeakMap<Request, ServerOptions>();
  /** Closing an SDK handler drops the calls that it is serving, so subscriptions have one of their own. */
  readonly #forSubscriptions = this.#modernHandler();
  readonly #forTheRest = this.#modernHandler();
  #isClosed = false;

  async answer(request: HttpRequest, options: ServerOptions): Promise<HttpAnswer> {
    const parsedBody = withoutNullArguments(request.body) ?? null;
    const webRequest = toWebRequest(request);
    if (await isLegacyRequest(webRequest, parsedBody)) return answerLegacy(webRequest, parsedBody, options);
    this.#optionsOf.set(webRequest, options);
    const isSubscription = methodOf(request) === 'subscriptions/listen';
    if (isSubscription && this.#isClosed)
      throw new AgentMailError('unavailable', 'The server is stopping. Call again in a moment.');
    const handler = isSubscription ? this.#forSubscriptions : this.#forTheRest;
    return toAnswer(await handler.fetch(webRequest, { parsedBody }));
  }

  /** Ends the subscription streams. */
  close(): Promise<void> {
    this.#isClosed = true;
    return this.#forSubscriptions.close();
  }

  #modernHandler() {
    return createMcpHandler(
      ({ requestInfo }) => {
        const options = requestInfo && this.#optionsOf.get(requestInfo);
        if (!options) throw new Error('The SDK asked for a server for a request that it was not given.');
        return createServer(options);
      },
      { legacy: 'reject' },
    );
  }
}

/** Scripts send `"arguments": null` to a tool that takes none, which the SDK would refuse. */
function withoutNullArguments(body: unknown): unknown {
  if (!isJsonObject(body) || !isJsonObject(body.params) || body.params.arguments !== null) return body;
  return { ...body, params: { ...body.params, arguments: {} } };
}

async function answerLegacy(request: Request, parsedBody: unknown, options: ServerOptions): Promise<HttpAnswer> {
  const server = createServer(options);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await toAnswer(await transport.handleRequest(request, { parsedBody }));
  } finally {
    await server.close();
  }
}

function toWebRequest(request: HttpRequest): Request {
  const headers = new Headers({ accept: 'application/json, text/event-stream', 'content-type': 'application/json' });
  for (const name of PROTOCOL_HEADERS) {
    const value = headerOf(request, name);
    if (value !== undefined) headers.set(name, value);
  }
  // The SDK wants a URL, but routes nothing by it.
  return new Request('http://localhost/mcp', { method: 'POST', headers, signal: request.abort.signal });
}

async function toAnswer(response: Response): Promise<HttpAnswer> {
  const { status, body } = response;
  const headers = Object.fromEntries(response.headers);
  if (!body) return { status, headers };
  if (!headers['content-type']?.startsWith('text/event-stream'))
    return { status, headers, body: await response.text() };
  // A stream may end because the server stops, and a connection kept alive after it would hold the server up.
  return { status, headers: { ...headers, connection: 'close' }, body };
}
