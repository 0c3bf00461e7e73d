import { type Command, InvalidArgumentError, Option } from 'commander';
import { actingCommand, PROJECT_FLAG } from '../commands/common-options.ts';
import { CommandError } from '../exit-codes.ts';
import { explain, isSystemError } from '../output/system-error.ts';
import { HOST_NAMES, type HostName } from './host-names.ts';

function hostList(text: string, earlier: HostName[] = []): HostName[] {
  const hosts = text.split(',').map((name) => HOST_NAMES.find((known) => known === name.trim().toLowerCase()));
  if (hosts.every((host) => host !== undefined)) return [...earlier, ...hosts];
  throw new InvalidArgumentError(`The hosts are ${HOST_NAMES.join(', ')}.`);
}

function inWords(error: unknown): never {
  throw isSystemError(error) ? new CommandError(explain(error)) : error;
}

/** The commands that wire a repository, and those that the wiring runs. */
export function addHostCommands(program: Command): void {
  program
    .command('setup')
    .description('wire this repository and its worktrees: MCP, hooks, skills and the commit guard')
    .option('--host <name>', `${HOST_NAMES.join(', ')}; can be repeated (default: those in use)`, hostList)
    .option('-p, --project <key>', 'join this project, as a clone on another machine does')
    .option('--base <branch>', "the branch that work lands on (default: the remote's default, or the main worktree's)")
    .option('--auto-reserve', 'reserve each file that an agent edits, until it is committed')
    .option('--no-auto-reserve', 'turn that off again')
    .option('--portable', 'write "agent-mail" for PATH to find, not full paths, in files that a team shares')
    .option('--dry-run', 'say what would change, and change nothing')
    .option('--remove', 'take out what setup added; in a linked worktree, only there')
    .addOption(new Option('--new-worktree', "for git's post-checkout hook").hideHelp())
    .action(async (options) => (await import('./setup.ts')).runSetup(options).catch(inWords));

  actingCommand(program, 'doctor', 'check the server, token, project and hooks, and say how to fix each')
    .option('--notify', 'also have the server post a test notification')
    .action(async (options) => (await import('../doctor/doctor.ts')).runDoctor(options).catch(inWords));

  program
    .command('mcp')
    .description('serve MCP over stdio, for the server at AGENT_MAIL_URL')
    .addOption(new Option('--tools <list>', 'which tools to list').choices(['worker', 'default', 'all']))
    .addOption(
      new Option('--results <form>', 'brief for models, or full (the default) for programs').choices(['brief', 'full']),
    )
    .option(...PROJECT_FLAG)
    .action(async (options) => (await import('../commands/mcp.ts')).runMcp(options));

  // bin/agent-mail.js starts the hook directly, so this is reached only for its help and its usage errors.
  program
    .command('hook')
    .description("answer a host's hook JSON on stdin: deny reserved edits, show new mail")
    .option('--host <name>', 'whose form the JSON has (default: Claude Code, or a host that runs its hooks)')
    .option('--wait', 'wait in the background, and exit with 2 to wake the agent when mail comes');

  program
    .command('guard')
    .description('exit with 1 if another agent has reserved a staged file')
    .option('--warn', 'only warn, as it does for a person')
    .option(...PROJECT_FLAG)
    .action(async (options) => (await import('../guard/guard.ts')).runGuard(options));
}
