import { connectCommand, mcpUrl } from '@agent-mail/protocol';
import { type Server, startServer } from '@agent-mail/server';
import type { Command } from 'commander';
import { timings } from '../timings.ts';
import { type ServeOptions, type ServeSettings, settingsOf } from './settings.ts';

export const FIRST_START = 'Creating the database. This takes a few seconds, the first time only.';

export function banner({ url, auth, newAdminToken, services }: Server): string {
  const { name, location } = services.db.engine;
  const token = newAdminToken ? `\nAdmin token, shown only this once: ${newAdminToken}\n` : '';
  const { receiver, inboxUrl } = services.notifier;
  const notify = receiver ? `\n  Notify ${receiver.format}, with links to ${inboxUrl}/` : '';
  return `Agent Mail is running${auth ? ', and callers need tokens' : ''}.

  Inbox  ${url}/
  MCP    ${mcpUrl(url)}
  Data   ${location} (${name})${notify}

Connect Claude Code:
  ${connectCommand(url, auth)}
${token}`;
}

interface Circumstances {
  /** Refuse to create a database. */
  mustExist?: boolean;
  /** The embedded database is about to be created. */
  onFirstStart(): void;
  onReady(server: Server): void;
}

/** Runs a server until a signal stops it. */
export async function serve(
  settings: ServeSettings,
  { mustExist, onFirstStart, onReady }: Circumstances,
): Promise<void> {
  const server = await startServer({
    ...settings,
    storage: { ...settings.storage, mustExist, onFirstStart },
    logger: { level: settings.logLevel },
    timings: timings.server,
  });
  // A second signal does not force an exit, since Ctrl-C under `npm start` arrives twice.
  const signalled = new Promise((resolve) => {
    process.on('SIGINT', resolve);
    process.on('SIGTERM', resolve);
  });

  onReady(server);
  await signalled;
  await server.stop();
  console.log('Stopped.');
}

export function runServe(options: ServeOptions, command: Command): Promise<void> {
  return serve(settingsOf(options, command), {
    onFirstStart: () => console.error(FIRST_START),
    onReady: (server) => console.log(banner(server)),
  });
}
