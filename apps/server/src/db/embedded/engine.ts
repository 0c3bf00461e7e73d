import { resolve } from 'node:path';
import { Mutex } from '@electric-sql/pglite';
import type { Log } from '../../log.ts';
import { repeat } from '../../repeat.ts';
import type { Engine } from '../engine.ts';
import { openCluster } from './cluster.ts';
import { lockFolder } from './folder-lock.ts';
import { maintain } from './maintenance.ts';
import { StatementRunner } from './statement-runner.ts';

const MAINTENANCE_MS = 10_000;

export async function openEmbedded(dataDir: string, log: Log, onFirstStart: () => void): Promise<Engine> {
  const folder = resolve(dataDir);
  const unlock = lockFolder(folder);
  const pg = await openCluster(folder, onFirstStart).catch((error) => {
    unlock();
    throw error;
  });
  const runner = new StatementRunner(pg);
  const onlyConnection = new Mutex();

  const engine: Engine = {
    name: 'embedded',
    location: folder,
    query: (statement) => onlyConnection.runExclusive(async () => (await runner.run([statement], true))[0] ?? []),
    async connect(pace) {
      const release = await onlyConnection.acquire();
      return { run: (statements) => runner.run(statements, pace === 'brisk'), release };
    },
    async close() {
      await maintenance.stop();
      await onlyConnection.runExclusive(() => pg.close()).finally(unlock);
    },
  };
  const maintenance = repeat(
    MAINTENANCE_MS,
    () => maintain(engine),
    (error) => log.warn({ err: error }, 'Maintenance of the embedded database failed'),
  );
  return engine;
}
