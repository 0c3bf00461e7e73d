import { isAbsolute } from 'node:path';
import { listWorktrees, realPath } from '@agent-mail/checkout';
import { cleanFile, cleanPattern, PathError } from '@agent-mail/paths';
import { AgentMailError } from '@agent-mail/protocol';
import { beneath, type Place } from './place.ts';

const CLEANERS = { paths: cleanPattern, files: cleanFile };

async function localRoots({ checkout, root }: Place): Promise<string[]> {
  const roots = checkout ? await listWorktrees(checkout) : [];
  // The longest first, since a worktree may lie inside another.
  return [...new Set([...roots, ...(root ? [root] : [])])].sort((a, b) => b.length - a.length);
}

async function rewrite(path: string, place: Place, roots: string[], clean: typeof cleanFile | typeof cleanPattern) {
  const { key, subfolder } = place;
  if (!isAbsolute(path)) return subfolder && path !== '' ? clean(path, { roots, subfolder }).text : path;

  const rootOf = (absolute: string) => roots.find((root) => beneath(root, absolute) !== undefined);
  if (rootOf(path) === key) return path;
  const real = rootOf(path) ? path : (await realPath(path)) + (path.endsWith('/') ? '/' : '');
  // What lies under no local root may still lie under one that the server has on record.
  return rootOf(real) ? clean(real, { roots }).text : path;
}

/** The input with its `paths` and `files` as a server reads them that cannot see this machine's disk. */
export async function withRootRelativePaths(input: Record<string, unknown>, place: Place) {
  const rewritten = { ...input };
  for (const [field, clean] of Object.entries(CLEANERS)) {
    const paths = input[field];
    if (!Array.isArray(paths) || !place.root) continue;
    const roots = await localRoots(place);
    rewritten[field] = await Promise.all(
      paths.map((path) => (typeof path === 'string' ? rewrite(path, place, roots, clean) : path)),
    ).catch((error) => {
      throw error instanceof PathError ? new AgentMailError(error.code, error.message) : error;
    });
  }
  return rewritten;
}
