const withVersion = (message) => (Array.isArray(message) ? message.map(withVersion) : { jsonrpc: '2.0', ...message });

/** Posts JSON-RPC as a script does: no handshake, no Accept header that MCP knows, no redirects. */
export function post(url, message, { headers, signal } = {}) {
  return fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: typeof message === 'string' ? message : JSON.stringify(withVersion(message)),
    redirect: 'error',
    signal,
  });
}

export const toolCall = (name, args, id = 1) => ({ id, method: 'tools/call', params: { name, arguments: args } });

/** The same message as the 2026-07-28 revision sends it: the arguments for `post`, after the URL. */
export function modern({ params, ...message }, headers = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const standard = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': message.method };
  return [
    { ...message, params: { ...params, _meta } },
    { headers: { ...standard, ...(params?.name && { 'mcp-name': params.name }), ...headers } },
  ];
}

export async function scriptCall(serverUrl, name, args) {
  return (await (await post(`${serverUrl}/mcp/`, toolCall(name, args))).json()).result;
}
