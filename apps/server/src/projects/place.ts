import { findCheckout, listWorktrees, realPath } from '@agent-mail/checkout';
import { cleanFile, cleanPatterns, type FilePath, PathError, type Pattern, type Place } from '@agent-mail/paths';
import { AgentMailError } from '@agent-mail/protocol';
import type { Call } from '../call.ts';
import { isDirectory } from './keys.ts';
import { loadProject } from './queries.ts';

/** Each costs a look at the disk. Past this many, a path through an unknown symlink is simply outside. */
const MOST_SYMLINKS_FOLLOWED = 1000;

const slashed = (path: string) => path.trim().replaceAll('\\', '/');

/** Every directory that holds the project's code, with worktrees that nobody has registered from. */
async function currentRoots({ db, project, projects }: Call): Promise<string[]> {
  // Not the cached record: a missing root could make one file pass for two.
  const { human_key, roots } = (await loadProject(db, project.id)) ?? project.record;
  const known = [human_key, ...roots, ...project.location.roots].filter(isDirectory);
  if (!projects.readsDisk) return known;
  const worktrees = [human_key, ...project.location.roots].filter(isDirectory).map(async (root) => {
    const checkout = await findCheckout(root);
    return checkout?.subfolder === '' ? listWorktrees(checkout) : [];
  });
  return [...new Set([...known, ...(await Promise.all(worktrees)).flat()])];
}

async function placePaths(call: Call, paths: string[]): Promise<{ place: Place; paths: string[] }> {
  const { record, location } = call.project;
  // A relative path needs the roots only to climb out of the project and back in.
  if (!paths.some((path) => /(^|[{,])\s*([A-Za-z]:)?[/\\]/.test(path))) {
    return { place: { roots: [record.human_key].filter(isDirectory), subfolder: location.subfolder }, paths };
  }
  const roots = await currentRoots(call);
  let followed = 0;
  const throughSymlinks = async (path: string) => {
    const outside = isDirectory(slashed(path)) && !roots.some((root) => `${slashed(path)}/`.startsWith(`${root}/`));
    if (!outside || !call.projects.readsDisk || ++followed > MOST_SYMLINKS_FOLLOWED) return path;
    const real = await realPath(path);
    const inside = roots.some((root) => `${real}/`.startsWith(`${root}/`));
    return inside ? real + (path.endsWith('/') ? '/' : '') : path;
  };
  return { place: { roots, subfolder: location.subfolder }, paths: await Promise.all(paths.map(throughSymlinks)) };
}

function refusingBadPaths<Result>(clean: () => Result): Result {
  try {
    return clean();
  } catch (error) {
    throw error instanceof PathError ? new AgentMailError(error.code, error.message) : error;
  }
}

/** The caller's patterns, from the project's root. */
export async function patternsIn(call: Call, inputs: string[]): Promise<Pattern[]> {
  const { place, paths } = await placePaths(call, inputs);
  return refusingBadPaths(() => cleanPatterns(paths, place));
}

/** The caller's file names, from the project's root. */
export async function filesIn(call: Call, inputs: string[]): Promise<FilePath[]> {
  const { place, paths } = await placePaths(call, inputs);
  return refusingBadPaths(() => paths.map((path) => cleanFile(path, place)));
}
