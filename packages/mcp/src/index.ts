export { callTool } from './call-tool.ts';
export { createHttpEndpoint } from './http/endpoint.ts';
export { errorAnswer, type HttpAnswer } from './http/exchange.ts';
export type { ToolResult } from './results/render.ts';
export { serveOverStdio } from './stdio.ts';
export type { Caller, Defaults } from './tool.ts';
export { listTools, parseToolSet, type ToolSet } from './tools/listing.ts';
