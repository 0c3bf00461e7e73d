// The empty tool: the MCP SDK's stock handler, with 35 tools that do nothing.
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: 'empty', version: '1.0.0' });
  for (let n = 0; n < 35; n++)
    server.registerTool(`tool_${n}`, { description: 'Does nothing' }, () => ({ content: [] }));
  return server;
});

const http = createServer(toNodeHandler(handler)).listen(0, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${http.address().port}`);
});
