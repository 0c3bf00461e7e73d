import { setTimeout as pause } from 'node:timers/promises';
import type { ProcessIdentity } from '../state/record.ts';
import { identify, liveProcesses } from './process-table.ts';

/** How long a provider has to save its conversation before it is killed. */
const GRACE_MS = 2000;
const LOOK_MS = 25;

/** Those of `groups` that still have a member, and the groups that their members' children have founded. */
function withOffshoots(groups: Set<number>): Set<number> {
  const table = liveProcesses();
  const found = new Set(table.map(({ group }) => group).filter((group) => groups.has(group)));
  const groupOf = new Map(table.map(({ pid, group }) => [pid, group]));
  for (const known of found) {
    for (const { parent, pid, group } of table) if (pid === group && groupOf.get(parent) === known) found.add(group);
  }
  return found;
}

/** Ends a process group, and the groups in which providers run their shell commands. */
export async function endGroup(leader: number): Promise<void> {
  let groups = withOffshoots(new Set([leader]));
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    for (const group of groups) {
      try {
        process.kill(-group, signal);
      } catch {
        // It has ended by itself since the table was read.
      }
    }
    for (const deadline = Date.now() + GRACE_MS; groups.size > 0 && Date.now() < deadline; ) {
      await pause(LOOK_MS);
      groups = withOffshoots(groups);
    }
  }
}

/** The same for a process that is not this one's child, and whose id may since have gone to a stranger. */
export async function endOrphan({ pid, started }: ProcessIdentity): Promise<void> {
  if (identify(pid)?.started === started) await endGroup(pid);
}
