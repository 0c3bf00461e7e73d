export type * from '@agent-mail/protocol';
export { AgentMailError } from '@agent-mail/protocol';
export { type Client, type ClientOptions, clientOver, createClient } from './client.ts';
export { type FollowOptions, followEvents } from './event-stream.ts';
export { baseUrlOf, type HttpOptions } from './http-transport.ts';
export type { CallOptions, Transport } from './transport.ts';
