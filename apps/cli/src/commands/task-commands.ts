import { type Command, Option } from 'commander';
import { actingCommand, anId, projectCommand } from './common-options.ts';

const STATUSES = ['pending', 'in_progress', 'in_review', 'completed', 'failed', 'cancelled'];

const IMPORT_HELP = `
In a Markdown plan, a task is a checkbox, or a heading such as "### Task 3: Add the route".
A line such as "Depends on: Task 1" makes a dependency; order does not.
Importing again adds what is new, and completes unclaimed tasks that the file has as done.

Examples:
  agent-mail tasks import docs/plan.md --dry-run
  agent-mail tasks import .beads/issues.jsonl`;

export function addTaskCommands(program: Command): void {
  const tasks = projectCommand(program, 'tasks', 'list the tasks, print one, or import a plan')
    .argument('[id]', 'the task', anId)
    .addOption(new Option('--status <status>', 'only tasks in this state').choices(STATUSES))
    .option('--assignee <agent>', 'only tasks assigned to this agent')
    .option('--ready', 'only tasks whose dependencies are met')
    .option('--key <key>', 'only the task with this key')
    .option('-t, --thread <id>', 'only tasks in this thread')
    .option('-q, --query <words>', 'only tasks whose text has these words')
    .action(async (id, options) => (await import('./tasks.ts')).runTasks(id, options));

  actingCommand(tasks, 'import', 'make tasks from a Markdown plan or a beads export')
    .argument('<file>', 'the file, or - for stdin')
    .option('--dry-run', 'show what was understood, and change nothing')
    .option('-t, --thread <id>', "the thread of tasks that are in no epic (default for Markdown: the file's path)")
    .addHelpText('after', IMPORT_HELP)
    .action(async (file, _options, command: Command) => {
      // `tasks` takes the flags that it knows, wherever they stand.
      const filter = Object.keys(tasks.opts()).find((name) => !command.options.some((own) => own.name() === name));
      if (filter) command.error(`error: --${filter} filters a list of tasks, and is not for an import`);
      await (await import('../plans/import.ts')).runImport(file, command.optsWithGlobals());
    });
}
