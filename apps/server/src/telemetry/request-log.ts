import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';

const HEADER = 'x-request-id';

/** Takes a proxy's id for the request if it is a plain one, and otherwise makes one that no other server will. */
export function requestIds(): (request: IncomingMessage) => string {
  const prefix = randomBytes(4).toString('hex');
  let count = 0;
  return ({ headers: { [HEADER]: given } }) =>
    typeof given === 'string' && /^[\w.-]{1,100}$/.test(given) ? given : `${prefix}-${(++count).toString(36)}`;
}

/** One line for each request. It has the route's pattern and not the URL, whose path and query hold callers' text. */
export function addRequestLog(app: FastifyInstance): void {
  app.addHook('onRequest', (request, reply, done) => {
    reply.header(HEADER, request.id);
    done();
  });
  app.addHook('onResponse', ({ log, method, routeOptions, caller }, { statusCode: status, elapsedTime }, done) => {
    const ms = Math.round(elapsedTime * 10) / 10;
    log.info({ method, route: routeOptions.url, status, ms, token_id: caller?.tokenId }, 'request');
    done();
  });
}
