import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './server.ts';

export function git(cwd, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** A real repository with one commit that has `src/api/index.ts`. */
export function newRepository() {
  const root = join(scratchFolder(), 'repo');
  mkdirSync(join(root, 'src/api'), { recursive: true });
  writeFileSync(join(root, 'src/api/index.ts'), '');
  git(root, 'init');
  git(root, 'add', '.');
  git(root, 'commit', '-m', 'first');
  return root;
}

export function addWorktree(repository, path = join(scratchFolder(), 'worktree')) {
  git(repository, 'worktree', 'add', '--detach', path);
  return path;
}
