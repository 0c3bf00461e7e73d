// Bundles the workspaces into dist/, so that the root package runs wherever it is installed.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { buildInbox } from './build-inbox.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: { cli: 'apps/cli/src/main.ts' },
  outdir: dist,
  bundle: true,
  // Each command is its own chunk, loaded when it runs.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(dependencies),
  write: false,
});

// Written by renaming, and only where they differ, so that building never breaks a command that is starting.
mkdirSync(dist, { recursive: true });
for (const { path, contents } of outputFiles) {
  if (existsSync(path) && readFileSync(path).equals(contents)) continue;
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
for (const name of readdirSync(dist).filter((entry) => entry.endsWith('.js'))) {
  if (!outputFiles.some(({ path }) => path === join(dist, name))) rmSync(join(dist, name), { force: true });
}

await buildInbox();
