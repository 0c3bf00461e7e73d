import { type Command, Option } from 'commander';
import { wholeNumber } from '../options.ts';

export function addDemoCommand(program: Command): void {
  program
    .command('demo')
    .description('run a throwaway server with a scripted team, to try the inbox')
    .addOption(
      new Option('--port <number>', 'port to listen on (default: a free one)').argParser(wholeNumber(0, 65_535)),
    )
    .action(async (options) => (await import('./run.ts')).runDemo(options));
}
