import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

// This module runs from its source folder in tests and from the bundle otherwise, at different depths.
function findRoot(folder: string): string {
  if (existsSync(join(folder, 'drizzle', 'meta', '_journal.json'))) return folder;
  if (dirname(folder) === folder) throw new Error('The drizzle/ folder is missing; reinstall agent-mail.');
  return findRoot(dirname(folder));
}

export const packageRoot = findRoot(dirname(fileURLToPath(import.meta.url)));

export const version = (JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')) as { version: string })
  .version;
