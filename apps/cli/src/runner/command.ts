import type { Command } from 'commander';

export function addRunnerCommand(program: Command): void {
  program.command('runner', { hidden: true }).action(() => program.error('The runner has no tools yet.'));
}
