import { afterAll, beforeAll, beforeEach } from 'vitest';
import { connectMcp } from '../support/mcp.ts';
import { startServer } from '../support/server.ts';
import { newTeam } from './team.ts';

/** One server and one MCP client for a test file, and a new team for each test. */
export function useSession() {
  const session = {};
  beforeAll(async () => {
    session.server = await startServer();
    session.rest = session.server.client;
    session.mcp = await connectMcp(session.server.url, 'http-2026');
    session.call = session.mcp.call;
    session.structured = async (name, args) => (await session.mcp.raw(name, args)).structuredContent;
  });
  beforeEach(async () => {
    Object.assign(session, await newTeam(session.server));
  });
  afterAll(() => session.mcp.close());
  return session;
}
