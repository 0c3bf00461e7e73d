import { DEFAULT_PORT, isTokenText } from '@agent-mail/protocol';
import { isLoopback } from './access/local-only.ts';
import { issueFirstAdminToken } from './access/tokens.ts';
import { openDatabase, type Storage } from './db/open.ts';
import { buildApp, type HttpSettings } from './http/app.ts';
import { type Address, checkAddress, drain, listen } from './http/listen.ts';
import { Notifier } from './notifications/notifier.ts';
import { moveTimesPastGap } from './oversight/after-gap.ts';
import { startSweeper } from './oversight/sweeper.ts';
import { createServices, type Services, type Settings, timingsOf } from './services.ts';
import { StartupError } from './startup-error.ts';
import { createLogger, type LogSettings } from './telemetry/logger.ts';
import { startFinishingDeletions } from './upkeep/deleted-rows.ts';

export interface ServerOptions extends Partial<Address>, Settings, HttpSettings {
  storage: Storage;
  logger?: LogSettings;
}

export interface Server {
  url: string;
  auth: boolean;
  /** Set on the one start that made it. It is stored only as a hash. */
  newAdminToken?: string;
  services: Services;
  /** Ends waits and streams, finishes the calls that are under way and closes the database. */
  stop(): Promise<void>;
}

/** Resolves once the server answers, or rejects with a `StartupError` and leaves nothing open. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const address = { host: options.host ?? '127.0.0.1', port: options.port ?? DEFAULT_PORT };
  const auth = options.auth === true || !isLoopback(address.host);
  const settings = { ...options, auth };
  if (auth && options.adminToken !== undefined && !isTokenText(options.adminToken)) {
    throw new StartupError(
      'AGENT_MAIL_ADMIN_TOKEN has a space or a character that no header can carry. Use letters, digits, "-" and "_".',
    );
  }
  // Made first, so that a bad setting is refused before the database is opened.
  const notifier = new Notifier(settings, timingsOf(settings));
  await checkAddress(address);

  const log = await createLogger(options.logger);
  const db = await openDatabase(options.storage, log, timingsOf(settings), moveTimesPastGap);
  const services = createServices(db, settings, log, notifier);
  const sweeper = startSweeper(services, services.timings, log);
  const deletions = startFinishingDeletions(services, services.timings);
  const app = await buildApp(services, settings, log);

  async function shutDown() {
    await Promise.all([
      services.feed.stop(),
      services.revocations.stop(),
      sweeper.stop(),
      deletions.stop(),
      notifier.stop(),
      drain(app, services.timings.drainMs),
    ]);
    await db.engine.close();
  }
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= shutDown());

  try {
    const url = await listen(app, address);
    notifier.start(db, log, url);
    // Last, so that no failure can come between making the token and showing it.
    const newAdminToken = auth && !options.adminToken ? await issueFirstAdminToken(db) : undefined;
    return { url, auth, newAdminToken, services, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
