import type { FastifyInstance } from 'fastify';
import type { Authenticator } from './authenticator.ts';
import { Caller } from './caller.ts';
import { refuseForeignRequest } from './local-only.ts';

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller;
  }
}

/** Sets `request.caller` on every request, before its body is read. With no authenticator, local callers are trusted. */
export function addGate(app: FastifyInstance, authenticator: Authenticator | undefined): void {
  app.decorateRequest('caller');
  app.addHook('onRequest', async (request) => {
    if (!authenticator) {
      refuseForeignRequest(request);
      request.caller = Caller.admin;
    } else if (request.is404 || request.routeOptions.config.public) {
      // A 401 on an unknown path would send MCP hosts off to look for OAuth.
      request.caller = Caller.nobody;
    } else request.caller = await authenticator.authenticate(request);
  });
}
