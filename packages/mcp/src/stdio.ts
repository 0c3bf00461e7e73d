import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createServer, type ServerOptions } from './server.ts';

/** Serves either protocol revision on stdin and stdout. Closing aborts the calls that are under way. */
export function serveOverStdio(options: Omit<ServerOptions, 'signal'>): { close(): Promise<void> } {
  return serveStdio(() => createServer(options), {
    onerror: (error) => console.error(`agent-mail mcp: ${error.message}`),
  });
}
