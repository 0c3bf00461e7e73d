import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { AgentMailError } from '@agent-mail/protocol';
import { codeOf } from '../state/files.ts';

/** These would point git at another repository than that of its working directory. */
export const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

const OUTPUT_BYTES = 64 * 1024 * 1024;

async function run(directory: string, args: string[], signal?: AbortSignal): Promise<string> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)));
  const command = ['--no-optional-locks', '-c', 'core.quotePath=false', '-C', directory, ...args];
  const { stdout } = await promisify(execFile)('git', command, { env, signal, maxBuffer: OUTPUT_BYTES });
  return stdout.trimEnd();
}

function explain(error: unknown, directory: string, args: string[]): AgentMailError {
  if (codeOf(error) === 'ENOENT') {
    return new AgentMailError('not_found', "git is not on the runner's PATH. Install it to work in a repository.");
  }
  const { stderr, message } = error as Error & { stderr?: string };
  return new AgentMailError('invalid_input', `git ${args[0]} failed in ${directory}: ${stderr?.trim() || message}`);
}

export function git(directory: string, args: string[], signal?: AbortSignal): Promise<string> {
  return run(directory, args, signal).catch((error) => Promise.reject(explain(error, directory, args)));
}

/** The id of what a revision names, if it names anything. */
export function resolveRevision(directory: string, revision: string): Promise<string | undefined> {
  const args = ['rev-parse', '--quiet', '--verify', revision];
  return run(directory, args).catch((error) =>
    error.code === 1 ? undefined : Promise.reject(explain(error, directory, args)),
  );
}
