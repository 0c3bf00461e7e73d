import { argumentsOf, fillPath, operationEntries } from '@agent-mail/protocol';
import type { FastifyInstance } from 'fastify';
import type { Dispatcher } from '../dispatcher.ts';
import { abortOnDisconnect } from './disconnect.ts';
import { inputOf, optionsOf } from './request-input.ts';

export const routeOf = (path: string) => fillPath(path, (argument) => `:${argument}`);

export function registerRestRoutes(app: FastifyInstance, dispatcher: Dispatcher): void {
  for (const [name, operation] of operationEntries) {
    const declared = new Map(argumentsOf(operation).map((argument) => [argument.name, argument]));
    app.route({
      method: operation.method,
      url: routeOf(operation.path),
      config: { public: operation.access === 'public' },
      handler(request, reply) {
        const input = inputOf(request, declared);
        const mayTakeLong = input.wait_seconds || operation.long;
        const signal = mayTakeLong ? abortOnDisconnect(reply).signal : undefined;
        return dispatcher.dispatch(request, name, input, { signal, ...optionsOf(request) });
      },
    });
  }
}
