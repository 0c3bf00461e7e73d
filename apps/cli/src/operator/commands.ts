import type { Command } from 'commander';
import { setting, wholeNumber } from '../options.ts';
import { addDataCommands } from './data/commands.ts';
import { addTokenCommands } from './token-commands.ts';

/** The commands of whoever runs the server. */
export function addOperatorCommands(program: Command): void {
  program
    .command('serve')
    .description('run the server')
    .addOption(
      setting('--port <number>', 'port to listen on; 0 takes a free one')
        .argParser(wholeNumber(0, 65_535))
        .default(8765),
    )
    .addOption(setting('--host <address>', 'address to listen on').default('127.0.0.1'))
    .addOption(setting('--data-dir <folder>', "folder of the embedded database (default: the user's data folder)"))
    .addOption(setting('--database-url <url>', 'use this Postgres instead of the embedded database'))
    .addOption(
      setting('--stale-seconds <number>', 'silence after which an agent is stale')
        .argParser(wholeNumber(1, 604_800))
        .default(300),
    )
    .option('--auth', 'require tokens; any --host beyond loopback implies it (env: AGENT_MAIL_AUTH)')
    .addOption(
      setting('--rate-limit <number>', 'requests a second for each token').argParser(wholeNumber(1, 1e9)).default(1000),
    )
    .addOption(
      setting('--log-level <level>', 'default: warn on a terminal, else info').choices([
        'info',
        'warn',
        'error',
        'silent',
      ]),
    )
    .action(async (options, command) => (await import('./serve.ts')).runServe(options, command));

  addTokenCommands(program);
  addDataCommands(program);
}
