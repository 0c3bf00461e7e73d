import { Command, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { addDemoCommand } from './demo/command.ts';
import { exitCodeOf } from './exit-codes.ts';
import { addOperatorCommands } from './operator/commands.ts';
import { warn } from './output/print.ts';
import { addRunnerCommand } from './runner/command.ts';

// An empty variable is an unset one, as compose files and shell profiles have it.
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith('AGENT_MAIL_') && value === '') delete process.env[name];
}

const program = new Command('agent-mail').description(manifest.description).version(manifest.version);

addOperatorCommands(program);
addRunnerCommand(program);
addDemoCommand(program);

program
  .command('mcp')
  .description('serve MCP over stdio, for the server at AGENT_MAIL_URL')
  .addOption(new Option('--tools <list>', 'which tools to list').choices(['worker', 'default', 'all']))
  .option('--project <key>', 'the default project (default: AGENT_MAIL_PROJECT, or the working directory)')
  .action(async (options) => (await import('./commands/mcp.ts')).runMcp(options));

await program.parseAsync().catch((error) => {
  const exitCode = exitCodeOf(error);
  if (exitCode === undefined) throw error;
  warn(error.message);
  // A failed start may leave handles open, so the process is ended, but only once its output has drained.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
});
