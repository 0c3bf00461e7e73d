import { clientOver } from '@agent-mail/client';
import { LIMITS } from '@agent-mail/protocol';
import Fastify, { type FastifyInstance, type FastifyServerOptions, LogController } from 'fastify';
import { refuseForeignRequest } from '../access/local-only.ts';
import type { Services } from '../call.ts';
import { Dispatcher } from '../dispatcher.ts';
import { version } from '../installation.ts';
import { registerEventStream } from './event-stream.ts';
import { registerInboxRoutes } from './inbox-routes.ts';
import { acceptOnlyJson } from './json-body.ts';
import { registerMcpRoutes } from './mcp-routes.ts';
import { sendNotFound, sendProblem } from './problems.ts';
import { registerRestRoutes } from './rest-routes.ts';

export interface HttpSettings {
  /** How long a stream's reader may take to answer a ping before it is dropped. */
  streamPatienceMs?: number;
}

/** A Fastify instance with no routes yet. It comes first because everything else logs through it. */
export function createApp(logger: FastifyServerOptions['logger']): FastifyInstance {
  return Fastify({
    logger,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: LIMITS.requestBytes,
    // Percent-encoded project keys and thread ids are far longer than the default 100.
    routerOptions: { maxParamLength: 16_384 },
    frameworkErrors: sendProblem,
    // Fastify's own 503 is not in our form, and the database stays open until the last answer anyway.
    return503OnClosing: false,
  });
}

export async function addRoutes(app: FastifyInstance, services: Services, settings: HttpSettings): Promise<void> {
  const dispatcher = new Dispatcher(services, app.log);
  const client = clientOver((name, input, options) => dispatcher.dispatch(name, input, options));

  acceptOnlyJson(app);
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler(sendNotFound);
  await registerEventStream(app, services, settings.streamPatienceMs ?? 15_000);
  app.addHook('onRequest', async (request) => refuseForeignRequest(request));
  registerRestRoutes(app, dispatcher);
  registerInboxRoutes(app);
  registerMcpRoutes(app, { version, clientFor: () => client });
}
