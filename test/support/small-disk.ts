import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statfsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const MIB = 2 ** 20;
const SIZE = 128 * MIB;

// The mount exists only in a namespace of its own, so it needs no root and ends with the process that holds it.
const mountAnd = (command) => [
  '-Urm',
  'sh',
  '-c',
  `mount -t tmpfs -o size=${SIZE} tmpfs "$0" && cd "$0" && ${command}`,
  tmpdir(),
];

export const canMount = () => spawnSync('unshare', mountAnd('true')).status === 0;

/** A real file system that a test can fill: a tmpfs, reached through its holder's working directory. */
export async function mountSmallDisk() {
  const holder = spawn('unshare', mountAnd('echo mounted && exec cat'));
  await once(holder.stdout, 'data');
  const folder = `/proc/${holder.pid}/cwd`;
  const ballast = join(folder, 'ballast');
  return {
    folder,
    /** Takes all the free space but `bytes`. */
    leave(bytes) {
      const { bavail, bsize } = statfsSync(folder);
      try {
        writeFileSync(ballast, Buffer.alloc(bavail * bsize), { flag: 'a' });
      } catch (error) {
        // The server's background work took some of it first.
        if (error.code !== 'ENOSPC') throw error;
      }
      truncateSync(ballast, statSync(ballast).size - bytes);
    },
    free: () => rmSync(ballast),
    unmount: () => void holder.stdin.end(),
  };
}
