import { realpath } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';

/** The path with symlinks resolved as far as it exists, and the missing tail kept. Never throws. */
export async function realPath(path: string): Promise<string> {
  let tail = '';
  for (let head = path; ; head = dirname(head)) {
    const real = await existingRealPath(head);
    if (real !== undefined) return withForwardSlashes(join(real, tail));
    if (dirname(head) === head) return withForwardSlashes(path);
    tail = join(basename(head), tail);
  }
}

export function existingRealPath(path: string): Promise<string | undefined> {
  return realpath(path).then(withForwardSlashes, () => undefined);
}

/** Outside Windows a backslash is part of a name, and stays. */
export function withForwardSlashes(path: string): string {
  return path.replaceAll(sep, '/');
}
