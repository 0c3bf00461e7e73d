import { clientOver } from '@agent-mail/client';
import { LIMITS } from '@agent-mail/protocol';
import Fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from 'fastify';
import { Authenticator, type AuthSettings } from '../access/authenticator.ts';
import { Dispatcher } from '../dispatcher.ts';
import { version } from '../installation.ts';
import type { Services } from '../services.ts';
import { addMetrics } from '../telemetry/metrics.ts';
import { addRequestLog, requestIds } from '../telemetry/request-log.ts';
import { addAdmission } from './admission.ts';
import { registerBackupRoutes } from './backup-routes.ts';
import { addWebSockets, registerEventStream } from './event-stream.ts';
import { addGate } from './gate.ts';
import { registerInboxRoutes } from './inbox-routes.ts';
import { acceptOnlyJson } from './json-body.ts';
import { registerMcpRoutes } from './mcp-routes.ts';
import { registerOpenApiRoute } from './openapi/document.ts';
import { noSuchRoute, sendProblem, sendRawProblem } from './problems.ts';
import { registerRestRoutes } from './rest-routes.ts';

export interface HttpSettings extends AuthSettings {
  auth?: boolean;
  /** How long a stream's reader may take to answer a ping before it is dropped. */
  streamPatienceMs?: number;
}

/** The longest project key and search query, percent-encoded, fit together. */
const HEADER_BYTES = 64 * 1024;

export async function buildApp(
  services: Services,
  settings: HttpSettings,
  log: FastifyBaseLogger,
): Promise<FastifyInstance> {
  const app = Fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true, requestIdLogLabel: 'request_id' }),
    genReqId: requestIds(),
    bodyLimit: LIMITS.requestBytes,
    http: { maxHeaderSize: HEADER_BYTES },
    routerOptions: { maxParamLength: HEADER_BYTES },
    frameworkErrors: sendProblem,
    clientErrorHandler: sendRawProblem,
    // Fastify's own 503 is not in our form, and the database stays open until the last answer anyway.
    return503OnClosing: false,
  });
  acceptOnlyJson(app);
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler((request, reply) => sendProblem(noSuchRoute(request), request, reply));
  await addWebSockets(app);
  addRequestLog(app);
  addGate(app, settings.auth ? new Authenticator(services.db, settings) : undefined);
  addAdmission(app, services.bounds, services.timings.requestBodyMs);

  const dispatcher = new Dispatcher(services, addMetrics(app, services));
  registerRestRoutes(app, dispatcher);
  registerEventStream(app, services, settings.streamPatienceMs ?? 15_000);
  registerBackupRoutes(app, services);
  registerOpenApiRoute(app);
  registerInboxRoutes(app);
  registerMcpRoutes(app, {
    version,
    clientFor: (request) => clientOver((name, input, options) => dispatcher.dispatch(request, name, input, options)),
  });
  return app;
}
