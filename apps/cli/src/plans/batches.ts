import { LIMITS } from '@agent-mail/protocol';
import type { NewTask } from './compare.ts';

/** Leaves room for the rest of the request. */
const MOST_BYTES = LIMITS.requestBytes - 8 * 1024;

/** The entries in as few calls of `create_tasks` as its limits allow, in their order. */
export function inBatches(entries: NewTask[]): NewTask[][] {
  const batches: NewTask[][] = [];
  let room = { tasks: 0, bytes: 0, dependencies: 0 };
  for (const entry of entries) {
    const bytes = Buffer.byteLength(JSON.stringify(entry)) + 1;
    const dependencies = entry.depends_on_keys.length;
    if (room.tasks === 0 || bytes > room.bytes || dependencies > room.dependencies) {
      batches.push([]);
      room = { tasks: LIMITS.newTasks, bytes: MOST_BYTES, dependencies: LIMITS.newDependencies };
    }
    batches.at(-1)?.push(entry);
    room = { tasks: room.tasks - 1, bytes: room.bytes - bytes, dependencies: room.dependencies - dependencies };
  }
  return batches;
}
