import { type Command, Option } from 'commander';
import { addLockCommand } from '../lock/command.ts';
import { actingCommand, anId, duration, projectCommand, withWait } from './common-options.ts';
import { addTaskCommands } from './task-commands.ts';

export function addWorkCommands(program: Command): void {
  projectCommand(program, 'status', 'show what needs attention, the agents and their files')
    .addOption(new Option('--all', 'instead, count what needs you in every project').conflicts('project'))
    .action(async (options) =>
      options.all
        ? (await import('./status-all.ts')).runStatusOfAll(options)
        : (await import('./status.ts')).runStatus(options),
    );

  projectCommand(program, 'agents', 'list the agents')
    .option('--all', 'include retired agents')
    .action(async (options) => (await import('./status.ts')).runAgents(options));

  withWait(actingCommand(program, 'reserve', 'reserve files, all or none'), 'they are free')
    .argument('<paths...>', 'files, folders or quoted globs')
    .option('-r, --reason <text>', 'why, for whoever is refused')
    .option('--ttl <duration>', 'for how long (default: 1h)', duration)
    .option('--shared', 'let others reserve them as shared too')
    .option('--notify', 'if refused, tell the holders and get mail when they are free')
    .addHelpText('after', `\nExample:\n  agent-mail reserve 'src/auth/**' --ttl 2h -r "Token refresh"`)
    .action(async (paths, options) => (await import('./reservations.ts')).runReserve(paths, options));

  actingCommand(program, 'release', 'release your reservations')
    .argument('[paths...]', 'the patterns as they were reserved (default: all)')
    .option('--note <text>', 'a note for the next holder')
    .option('--commit <id>', 'the commit that the next holder should merge (default: your HEAD)')
    .action(async (paths, options) => (await import('./reservations.ts')).runRelease(paths, options));

  addLockCommand(program);

  actingCommand(program, 'waits', 'show who waits on whom, and who holds which lock')
    .option('--withdraw <request>', 'end the wait or notify request with this id', anId)
    .action(async (options) => (await import('./waits.ts')).runWaits(options));

  projectCommand(program, 'changes', 'look at every worktree: what it has changed, and which of them conflict')
    .option('--watch', 'keep looking, so that the reports stay current for agents that connect over HTTP')
    .addOption(new Option('--background').hideHelp())
    .addHelpText('after', '\nIt exits with 3 if there are conflicts.')
    .action(async (options) => (await import('./changes.ts')).runChanges(options));

  addTaskCommands(program);

  projectCommand(program, 'report', 'print, as Markdown, what finished, failed and was decided, and what needs you')
    .option('--since <time>', 'a length such as 90m or 3d, or a time such as 2026-01-31T18:00Z', '12h')
    .option('--thread <id>', 'only this thread, such as an epic')
    .action(async (options) => (await import('./report.ts')).runReport(options));

  projectCommand(program, 'tail', 'print events as they happen, one to a line')
    .option('--after <cursor>', 'start after this event; 0 is the whole history (default: now)', anId)
    .option('--type <types...>', 'only these, such as message.sent or "task.*"')
    .action(async (options) => (await import('./tail.ts')).runTail(options));

  actingCommand(program, 'call', 'call any tool or operation, and print its JSON')
    .argument('[tool]', 'its name; leave it out to list all with their arguments')
    .argument('[json]', 'its arguments, or - for stdin; the project and your name are filled in', '{}')
    .addHelpText(
      'after',
      `\nExample:\n  agent-mail call create_task '{"subject":"Fix the login","paths":["src/auth"]}'`,
    )
    .action(async (name, text, options) => (await import('./call.ts')).runCall(name, text, options));
}
