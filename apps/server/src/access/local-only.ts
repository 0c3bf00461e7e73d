import { AgentMailError, quote } from '@agent-mail/protocol';
import type { FastifyRequest } from 'fastify';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

function isThisServer(authority: string, port: number | undefined): boolean {
  const [, host = '', given = '80'] = /^(.*?)(?::(\d+))?$/.exec(authority) ?? [];
  return isLoopback(host) && Number(given) === port;
}

/**
 * With no tokens, whoever reaches the port is trusted. A web page can reach it too, by its own name (DNS rebinding)
 * or from its own origin, and these two headers are what gives it away.
 */
export function refuseForeignRequest({ headers: { host, origin }, socket }: FastifyRequest): void {
  if (host !== undefined && !isThisServer(host, socket.localPort)) {
    throw new AgentMailError(
      'forbidden',
      `The Host ${quote(host)} is not this server's. Use http://127.0.0.1:${socket.localPort}.`,
    );
  }
  if (
    origin !== undefined &&
    !(origin.startsWith('http://') && isThisServer(origin.slice('http://'.length), socket.localPort))
  ) {
    throw new AgentMailError(
      'forbidden',
      `Pages from ${quote(origin)} may not call this server. Use its own inbox, or call it from a program.`,
    );
  }
}
