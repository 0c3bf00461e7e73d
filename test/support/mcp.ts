import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, inject } from 'vitest';
import { BIN } from './processes.ts';
import { timingsEnv } from './timings.ts';

export const transports = ['http-2026', 'http-handshake', 'stdio'];

const MODERN_REVISION = '2026-07-28';
const HANDSHAKE_REVISION = '2025-11-25';

function openTransport(serverUrl, transport, { env, cwd, tools, results }) {
  const options = Object.entries({ tools, results }).filter(([, value]) => value);
  if (transport === 'stdio') {
    return new StdioClientTransport({
      command: process.execPath,
      args: [BIN, 'mcp', ...options.flatMap(([name, value]) => [`--${name}`, value])],
      env: {
        AGENT_MAIL_URL: serverUrl,
        XDG_CACHE_HOME: join(inject('scratch'), 'cache'),
        ...timingsEnv({ scannerLingerMs: 0 }),
        ...env,
      },
      cwd,
    });
  }
  const headers = env?.AGENT_MAIL_TOKEN ? { authorization: `Bearer ${env.AGENT_MAIL_TOKEN}` } : {};
  const url = new URL(`/mcp?${new URLSearchParams(options)}`, serverUrl);
  return new StreamableHTTPClientTransport(url, { requestInit: { headers } });
}

/**
 * Connects the official MCP client. `env` and `cwd` are the stdio adapter's; over HTTP, `env.AGENT_MAIL_TOKEN` is sent
 * as the bearer token. stdio uses the handshake unless `modern` is set.
 */
export async function connectMcp(serverUrl, transport, { modern = transport === 'http-2026', ...options } = {}) {
  expect(transports).toContain(transport);
  const client = new Client(
    { name: 'agent-mail-tests', version: '0.0.0' },
    { versionNegotiation: { mode: modern ? { pin: MODERN_REVISION } : 'legacy' } },
  );
  await client.connect(openTransport(serverUrl, transport, options));
  expect(client.getNegotiatedProtocolVersion()).toBe(modern ? MODERN_REVISION : HANDSHAKE_REVISION);

  const raw = (name, args, options) => client.callTool({ name, arguments: args }, options);

  async function call(name, args, options) {
    const { isError, content, structuredContent } = await raw(name, args, options);
    if (isError) throw Object.assign(new Error(content[0].text), { code: structuredContent.code });
    return JSON.parse(content[0].text);
  }

  return { client, call, raw, close: () => client.close() };
}
