import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { scratchFolder } from '../support/server.ts';

const LOCK = /\bfor no key update\b/g;

/** A copy of the built package in which a write does not lock its project. Gives the options that launch it. */
export function buildWithoutLock() {
  const copy = scratchFolder();
  for (const name of ['bin', 'dist', 'drizzle', 'package.json']) cpSync(name, join(copy, name), { recursive: true });
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  const locking = readdirSync(join(copy, 'dist'))
    .filter((name) => name.endsWith('.js'))
    .map((name) => join(copy, 'dist', name))
    .filter((file) => readFileSync(file, 'utf8').match(LOCK));
  expect(locking, 'the bundles that take the project lock').not.toEqual([]);
  for (const file of locking) writeFileSync(file, readFileSync(file, 'utf8').replace(LOCK, ''));
  // Node takes this for its script, and the real command's path for an argument to drop.
  writeFileSync(join(copy, 'start.js'), "process.argv.splice(2, 1);\nawait import('./bin/agent-mail.js');\n");
  return { nodeFlags: [join(copy, 'start.js')] };
}
