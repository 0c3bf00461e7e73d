// The declarations of `agent-mail/client`, with the workspaces' names turned into paths that an installed package has.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';

function portable(text, file) {
  const protocol = relative(dirname(file), 'protocol/src/index.js').replaceAll('\\', '/');
  return text
    .replace(/(['"])@agent-mail\/protocol\1/g, `'${protocol}'`)
    .replace(/(['"])(\.\.?\/[^'"]+)\.ts\1/g, "'$2.js'");
}

export function clientTypes(root, outDir) {
  const emitted = mkdtempSync(join(tmpdir(), 'agent-mail-types-'));
  try {
    const tsc = join(root, 'node_modules/typescript/bin/tsc');
    const project = join(root, 'scripts/client-types.tsconfig.json');
    execFileSync(process.execPath, [tsc, '--project', project, '--outDir', emitted], { stdio: ['ignore', 2, 2] });
    return readdirSync(emitted, { recursive: true })
      .filter((file) => file.endsWith('.d.ts'))
      .map((file) => ({
        path: join(outDir, file),
        contents: Buffer.from(portable(readFileSync(join(emitted, file), 'utf8'), file)),
      }));
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}
