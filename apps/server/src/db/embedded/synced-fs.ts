import fs from 'node:fs';
import { join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';

/** The internals of Emscripten's file system that we lean on. They are why PGlite's version is pinned. */
interface Emscripten {
  NODEFS: { stream_ops: { fsync?: (stream: Stream) => number }; tryFSOperation(operation: () => void): void };
  FS: { streams: (Stream | null)[]; close(stream: Stream): void };
}

interface Stream {
  /** The host's descriptor. */
  nfd?: number;
}

/** PGlite's file system, with an fsync that reaches the disk. As shipped, it has none. */
export class SyncedFs extends NodeFS {
  #module?: Emscripten;

  override async init(pg: PGlite, options: Parameters<NodeFS['init']>[1]) {
    const { emscriptenOpts } = await super.init(pg, options);
    const addFsync = (module: unknown) => {
      this.#module = module as Emscripten;
      const nodeFs = this.#module.NODEFS;
      nodeFs.stream_ops.fsync = ({ nfd }) => {
        if (nfd !== undefined) nodeFs.tryFSOperation(() => syncDescriptor(nfd));
        return 0;
      };
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }

  /** What the kernel would do for a Postgres that has crashed. */
  closeDescriptors(): void {
    for (const stream of this.#module?.FS.streams ?? []) if (stream?.nfd !== undefined) this.#module?.FS.close(stream);
  }
}

function syncDescriptor(descriptor: number): void {
  // Windows cannot sync a directory.
  if (process.platform === 'win32' && fs.fstatSync(descriptor).isDirectory()) return;
  fs.fdatasyncSync(descriptor);
}

export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, fs.statSync(path).isDirectory() ? 'r' : 'r+');
  try {
    syncDescriptor(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function syncTree(folder: string): void {
  for (const entry of fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) syncPath(join(folder, entry));
  syncPath(folder);
}
