import { once } from 'node:events';
import WebSocket from 'ws';

export const streamUrl = (project, query = '') => `${project.url.replace('http', 'ws')}/events/stream${query}`;

/** The error code with which the server refuses a WebSocket, before any upgrade. */
export async function refusedUpgrade(url, options) {
  const [, response] = await once(new WebSocket(url, options), 'unexpected-response');
  return JSON.parse(Buffer.concat(await response.toArray())).code;
}
