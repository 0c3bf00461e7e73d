import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startServer } from '@agent-mail/server';

export async function runDemo({ port = 0 }: { port?: number }): Promise<void> {
  const signalled = new Promise((resolve) => {
    process.on('SIGINT', resolve);
    process.on('SIGTERM', resolve);
  });
  const dataDir = mkdtempSync(join(tmpdir(), 'agent-mail-demo-'));
  try {
    const server = await startServer({ port, storage: { dataDir }, logger: { level: 'warn', stream: process.stderr } });
    console.log(`Inbox  ${server.url}/`);
    await signalled;
    await server.stop();
  } finally {
    rmSync(dataDir, { recursive: true, force: true });
  }
}
