import { type ServerOptions, StartupError, startServer } from '@agent-mail/server';
import type { Command } from 'commander';
import envPaths from 'env-paths';

interface ServeOptions {
  port: number;
  host: string;
  dataDir?: string;
  databaseUrl?: string;
  staleSeconds: number;
}

/** A flag beats the other engine's variable. Both at one level is a contradiction. */
function storageOf({ dataDir, databaseUrl }: ServeOptions, command: Command): ServerOptions['storage'] {
  const [folderFrom, urlFrom] = ['dataDir', 'databaseUrl'].map((name) => command.getOptionValueSource(name));
  if (folderFrom && folderFrom === urlFrom) {
    throw new StartupError('--data-dir and --database-url name two different databases. Give one of them.');
  }
  if (dataDir === '') throw new StartupError('--data-dir is empty. Name a folder, or leave the flag out.');
  if (databaseUrl !== undefined && folderFrom !== 'cli') return { databaseUrl };
  return {
    dataDir: dataDir ?? envPaths('agent-mail', { suffix: '' }).data,
    onFirstStart: () => console.error('Creating the database. This takes a few seconds, the first time only.'),
  };
}

export async function runServe(options: ServeOptions, command: Command): Promise<void> {
  const server = await startServer({
    ...options,
    storage: storageOf(options, command),
    logger: { level: 'warn', stream: process.stderr },
  });
  // A repeated signal is no impatience: Ctrl-C under `npm start` arrives twice.
  const signalled = new Promise((resolve) => {
    process.on('SIGINT', resolve);
    process.on('SIGTERM', resolve);
  });

  const { name, location } = server.services.db.engine;
  console.log(`Agent Mail is running.

  Inbox  ${server.url}/
  MCP    ${server.url}/mcp
  Data   ${location} (${name})

Connect Claude Code:
  claude mcp add --transport http agent-mail ${server.url}/mcp
`);

  await signalled;
  await server.stop();
  console.log('Stopped.');
}
