import { DEFAULT_PORT } from '@agent-mail/protocol';
import type { FastifyServerOptions } from 'fastify';
import { isLoopback } from './access/local-only.ts';
import type { Services } from './call.ts';
import { openDatabase, type Storage } from './db/open.ts';
import { addRoutes, createApp, type HttpSettings } from './http/app.ts';
import { type Address, checkAddress, drain, listen } from './http/listen.ts';
import { startSweeper } from './oversight/sweeper.ts';
import { createServices, type Settings } from './services.ts';
import { StartupError } from './startup-error.ts';

export interface ServerOptions extends Partial<Address>, Settings, HttpSettings {
  storage: Storage;
  logger?: FastifyServerOptions['logger'];
}

export interface Server {
  url: string;
  services: Services;
  /** Ends waits and streams, finishes the calls that are under way and closes the database. */
  stop(): Promise<void>;
}

/** Resolves once the server answers, or rejects with a `StartupError` and leaves nothing open. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const address = { host: options.host ?? '127.0.0.1', port: options.port ?? DEFAULT_PORT };
  if (!isLoopback(address.host)) {
    throw new StartupError(
      `Refusing to listen on ${address.host}: callers are not authenticated. Use --host 127.0.0.1.`,
    );
  }
  await checkAddress(address);

  const app = createApp(options.logger);
  const db = await openDatabase(options.storage, app.log);
  const services = createServices(db, options, app.log);
  const sweeper = startSweeper(services, app.log);

  async function shutDown() {
    await Promise.all([services.feed.stop(), sweeper.stop(), drain(app)]);
    await db.engine.close();
  }
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= shutDown());

  try {
    await addRoutes(app, services, options);
    return { url: await listen(app, address), services, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
