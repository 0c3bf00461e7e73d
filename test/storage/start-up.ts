import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { run } from '../support/processes.ts';

/** Runs `serve`, which must fail with one clear line and no stack trace. */
export async function refusedStart(flags, line, options) {
  const { code, stdout, stderr } = await run(['serve', '--port', '0', ...flags], options);
  expect({
    failed: code > 0,
    stdout,
    lines: stderr.replace('Add --help to see the usage.', '').trimEnd().split('\n'),
  }).toEqual({
    failed: true,
    stdout: '',
    lines: [expect.stringMatching(line)],
  });
  return stderr;
}

export function fingerprint(folder) {
  const hash = createHash('sha1');
  // Postgres writes its pid file before it looks at anything.
  const names = readdirSync(folder, { recursive: true }).filter((name) => !name.endsWith('postmaster.pid'));
  for (const name of names.sort()) {
    hash.update(name);
    if (statSync(join(folder, name)).isFile()) hash.update(readFileSync(join(folder, name)));
  }
  return hash.digest('hex');
}
