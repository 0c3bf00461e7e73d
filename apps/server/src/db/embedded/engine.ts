import { resolve } from 'node:path';
import { Mutex } from '@electric-sql/pglite';
import type { Log } from '../../log.ts';
import { repeat } from '../../repeat.ts';
import type { Engine } from '../engine.ts';
import { openCluster } from './cluster.ts';
import { lockFolder } from './folder-lock.ts';
import { maintain } from './maintenance.ts';

const MAINTENANCE_MS = 10_000;

export async function openEmbedded(dataDir: string, log: Log, onFirstStart: () => void): Promise<Engine> {
  const folder = resolve(dataDir);
  const unlock = lockFolder(folder);
  const supervisor = await openCluster(folder, log, onFirstStart).catch((error) => {
    unlock();
    throw error;
  });
  const onlyConnection = new Mutex();

  const engine: Engine = {
    name: 'embedded',
    location: folder,
    query: (statement) =>
      onlyConnection.runExclusive(async () => {
        const backend = await supervisor.running();
        return (await backend.run([statement], true))[0] ?? [];
      }),
    async connect(pace) {
      const release = await onlyConnection.acquire();
      // A transaction stays with one backend, so that its rest never runs after a restart.
      const backend = await supervisor.running().catch((error) => {
        release();
        throw error;
      });
      return { run: (statements) => backend.run(statements, pace === 'brisk'), release };
    },
    async close() {
      await maintenance.stop();
      await onlyConnection.runExclusive(() => supervisor.close()).finally(unlock);
    },
  };
  const maintenance = repeat(
    MAINTENANCE_MS,
    () => maintain(engine),
    (error) => log.warn({ err: error }, 'Maintenance of the embedded database failed'),
  );
  return engine;
}
