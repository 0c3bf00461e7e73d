import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import type { ProcessIdentity } from '../state/record.ts';

export interface LiveProcess extends ProcessIdentity {
  parent: number;
  group: number;
}

/** Small Linux images have no `ps`. */
function fromProc(): LiveProcess[] {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
        const [state, parent, group, ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        const started = `${boot}/${rest[16]}`;
        return state === 'Z' ? [] : { pid: Number(pid), parent: Number(parent), group: Number(group), started };
      } catch {
        return [];
      }
    });
}

export function fromPs(): LiveProcess[] {
  const columns = ['pid=', 'ppid=', 'pgid=', 'stat=', 'lstart='].flatMap((column) => ['-o', column]);
  const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
  return execFileSync('ps', ['-A', ...columns], { encoding: 'utf8', env })
    .trim()
    .split('\n')
    .flatMap((line) => {
      const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
      if (state?.startsWith('Z')) return [];
      return { pid: Number(pid), parent: Number(parent), group: Number(group), started: started.join(' ') };
    });
}

/** Every process but the zombies, which a container without an init never clears. */
export function liveProcesses(): LiveProcess[] {
  return existsSync('/proc/sys/kernel/random/boot_id') ? fromProc() : fromPs();
}

export function identify(pid: number): ProcessIdentity | undefined {
  const found = liveProcesses().find((process) => process.pid === pid);
  return found && { pid, started: found.started };
}

/** Always false where there is no /proc. */
export function hasVariable(pid: number, assignment: string): boolean {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(assignment);
  } catch {
    return false;
  }
}
