import { spawnSync } from 'node:child_process';
import { CommandError } from './exit-codes.ts';

/** What git prints, or nothing when it exits with 1, which is its way to say "none". */
export function git(directory: string, ...args: string[]): string | undefined {
  const { error, status, stdout, stderr } = spawnSync('git', args, {
    cwd: directory,
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (error) throw new CommandError(`git could not be run (${error.message}). Install it, or put it on PATH.`);
  if (status === 0) return stdout.replace(/\n$/, '');
  if (status === 1) return undefined;
  throw new CommandError(`git ${args[0]} failed: ${stderr.trim().split('\n')[0]}`);
}
