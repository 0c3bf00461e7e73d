import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { addMailCommands } from './commands/mail-commands.ts';
import { addWorkCommands } from './commands/work-commands.ts';
import { protectDashedText } from './dashed-text.ts';
import { addDemoCommand } from './demo/command.ts';
import { EXIT, exitCodeOf } from './exit-codes.ts';
import { addOperatorCommands } from './operator/commands.ts';
import { warn } from './output/print.ts';
import { safeText } from './output/safe-text.ts';
import { addRunnerCommand } from './runner/command.ts';
import { addHostCommands } from './setup/commands.ts';

// An empty variable is an unset one, as compose files and shell profiles have it.
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith('AGENT_MAIL_') && value === '') delete process.env[name];
}

// A pipe that its reader closes early, as `head` does, is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') warn(`The output could not be written: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? undefined : EXIT.failed);
});
// A log line or a warning that cannot be written is lost, and the server or the command carries on.
process.stderr.on('error', () => {});

const program = new Command('agent-mail')
  .description(manifest.description)
  .version(manifest.version)
  .configureOutput({ outputError: (text, write) => write(safeText(text)) })
  .showHelpAfterError('Add --help to see the usage.')
  .addHelpText(
    'after',
    `
Environment:
  AGENT_MAIL_URL      the server (default: the one that setup recorded, or http://127.0.0.1:8765)
  AGENT_MAIL_TOKEN    for a server that runs with --auth
  AGENT_MAIL_PROJECT  the project (default: that of the working directory)
  AGENT_NAME          who acts (default: human)

Exit codes: ${EXIT.failed} failure, ${EXIT.conflict} conflict, ${EXIT.away} the server is away, ${EXIT.timedOut} no mail before --timeout`,
  );

addMailCommands(program.commandsGroup('Mail:'));
addWorkCommands(program.commandsGroup('Agents, files and tasks:'));
addHostCommands(program.commandsGroup('Hosts and git:'));
addRunnerCommand(program);
addOperatorCommands(program.commandsGroup('Server:'));
addDemoCommand(program);

await program.parseAsync(protectDashedText(program, process.argv.slice(2)), { from: 'user' }).catch((error) => {
  const exitCode = exitCodeOf(error);
  if (exitCode === undefined) throw error;
  warn(error.message);
  // A failed start may leave handles open, so the process is ended, but only once its output has drained.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
});
