import { type Command, InvalidArgumentError, Option } from 'commander';
import { duration, projectCommand } from '../../commands/common-options.ts';
import { wholeNumber } from '../../options.ts';

const YES = ['-y, --yes', 'do not ask first'] as const;

/** Backup, and the only commands that remove anything. Under --auth they need an admin token. */
export function addDataCommands(program: Command): void {
  program
    .command('export')
    .description('write a backup as JSON Lines, while the server runs')
    .option('-p, --project <key>', 'only this project: a directory, key or slug (default: every project)')
    .option('-o, --output <file>', 'write this file, which is replaced only by a whole export (default: stdout)')
    .action(async (options) => (await import('./export.ts')).runExport(options));

  program
    .command('import')
    .description('restore a backup: all of it, or nothing')
    .argument('<file>', 'what "export" wrote, or - for stdin')
    .option('--json', 'print JSON')
    .action(async (file, options) => (await import('./import.ts')).runImport(file, options));

  projectCommand(program, 'redact', 'remove the text of a message or a task for good')
    .argument('<id>', 'a message, as "search" shows it', wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .option('--task', 'the id is a task, whose attempts and mail are redacted with it')
    .option(...YES)
    .action(async (id, options) => {
      const { runRedact, runRedactTask } = await import('./remove.ts');
      return (options.task ? runRedactTask : runRedact)(id, options);
    });

  projectCommand(program, 'prune', "delete a project's old history for good")
    .option('--before <time>', 'what is older than this goes, such as 2026-01-31 (UTC, unless it names a zone)')
    .addOption(new Option('--older-than <duration>', 'the same by age, such as 90d').argParser(age).conflicts('before'))
    .option('--dry-run', 'only count what would go')
    .option(...YES)
    .action(async (options) => (await import('./remove.ts')).runPrune(options));

  program
    .command('delete-project')
    .description('delete a project and all that it holds, for good')
    .argument('<project>', 'its directory, key or slug')
    .option('--json', 'print JSON')
    .option(...YES)
    .action(async (project, options) => (await import('./remove.ts')).runDeleteProject({ ...options, project }));
}

/** Refuses `90` and `3m`. Meant as days and months but read as seconds and minutes, they would delete nearly all. */
function age(text: string): number {
  if (!/[shd]$/.test(text))
    throw new InvalidArgumentError('Give a length in days, hours or seconds with its unit, such as 90d or 12h.');
  return duration(text);
}
