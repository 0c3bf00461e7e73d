import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { reasonOf, StartupError } from '../../startup-error.ts';
import { SyncedFs, syncPath, syncTree } from './synced-fs.ts';

/** The Postgres inside the pinned PGlite. Another major cannot open its folders. */
const POSTGRES_MAJOR = '19';

const SETTINGS = [
  'fsync=on',
  // Emscripten's fdatasync does nothing, and offers no hook.
  'wal_sync_method=fsync',
  'shared_buffers=32MB',
  'max_wal_size=256MB',
];
const START_PARAMS = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== '-F'),
  ...SETTINGS.flatMap((setting) => ['-c', setting]),
];

/** Builds the cluster aside and renames it into place, so that a first start may be killed at any point. */
async function createCluster(folder: string, cluster: string): Promise<void> {
  const unfinished = `${cluster}.unfinished`;
  rmSync(unfinished, { recursive: true, force: true });
  await (await PGlite.create({ dataDir: `file://${unfinished}` })).close();
  syncTree(unfinished);
  renameSync(unfinished, cluster);
  syncPath(folder);
}

/** Opens the Postgres cluster in a locked data folder, and creates it on the first start. */
export async function openCluster(folder: string, onFirstStart: () => void): Promise<PGlite> {
  const cluster = join(folder, 'pgdata');
  try {
    if (!existsSync(cluster)) {
      onFirstStart();
      await createCluster(folder, cluster);
    }
    // Without this file PGlite would write a new cluster over whatever is there.
    const major = readFileSync(join(cluster, 'PG_VERSION'), 'utf8').trim();
    if (major !== POSTGRES_MAJOR)
      throw new Error(`it is of Postgres ${major}, and this version embeds ${POSTGRES_MAJOR}`);
    return await PGlite.create({ fs: new SyncedFs(cluster), startParams: START_PARAMS });
  } catch (error) {
    throw new StartupError(
      `Cannot open the database in ${folder} (${reasonOf(error)}). Check its permissions and free space, restore a backup, or pass another --data-dir.`,
    );
  }
}
