import type { NotifyFormat } from '@agent-mail/protocol';
import type { Command } from 'commander';
import { setting, wholeNumber } from '../options.ts';
import { addDataCommands } from './data/commands.ts';
import { addTokenCommands } from './token-commands.ts';

function withServeOptions(command: Command): Command {
  return command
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
    .addOption(setting('--notify-url <url>', 'post here when something starts to need a person'))
    .addOption(
      setting('--notify-format <format>', 'what that receiver takes (default: json)').choices([
        'json',
        'slack',
        'ntfy',
      ] satisfies NotifyFormat[]),
    )
    .addOption(setting('--notify-secret <secret>', 'sign each post by the Standard Webhooks convention'))
    .addOption(setting('--public-url <url>', "the inbox's address, for the links in notifications"))
    .addOption(
      setting('--log-level <level>', 'default: warn on a terminal, else info').choices([
        'info',
        'warn',
        'error',
        'silent',
      ]),
    );
}

/** The commands of whoever runs the server. */
export function addOperatorCommands(program: Command): void {
  withServeOptions(program.command('up'))
    .summary('run the server in the background, and keep it running')
    .description('Run the server in the background. A setting that is left out stays as the last "up" had it.')
    .option('--no-auth', 'stop requiring tokens')
    .option('--no-notify', 'stop notifying, and forget the address, format and secret')
    .action(async (options, command) => (await import('../background/up.ts')).runUp(options, command));
  program
    .command('down')
    .description('stop the server that "up" started, and keep it stopped')
    .action(async () => (await import('../background/down.ts')).runDown());
  program
    .command('background-server', { hidden: true })
    .action(async () => (await import('../background/server-main.ts')).runBackgroundServer());
  program
    .command('background-restart', { hidden: true })
    .action(async () => (await import('../background/restart.ts')).runRestart());

  withServeOptions(program.command('serve'))
    .description('run the server in this terminal')
    .action(async (options, command) => (await import('./serve.ts')).runServe(options, command));

  addTokenCommands(program);
  addDataCommands(program);
}
