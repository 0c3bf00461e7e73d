import { type Handover, isPaused, LIMITS, type Output, type QueueFacts, type Reservation } from '@agent-mail/protocol';
import { EXIT } from '../exit-codes.ts';
import { count, describeConflicts, fromNow, quoted } from '../output/phrases.ts';
import { print, warn } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { describeUnmerged } from '../worktrees/describe.ts';
import { deadlockTeller, describeQueue, refusalOf } from './refusal.ts';
import { attemptUntil, type CommonOptions, openSession, type WaitOptions } from './session.ts';

interface ReserveOptions extends CommonOptions, WaitOptions {
  ttl?: number;
  shared?: boolean;
  reason?: string;
  notify?: boolean;
}

export function printReservations(reservations: Reservation[]): void {
  printTable(
    reservations,
    {
      PATH: ({ path_pattern, also_covers = [] }) => [path_pattern, ...also_covers].join(' -> '),
      HOLDER: ({ agent_name }) => agent_name,
      MODE: ({ exclusive }) => (exclusive ? 'exclusive' : 'shared'),
      EXPIRES: ({ expires_ts }) => (isPaused(expires_ts) ? 'paused' : fromNow(expires_ts)),
      REASON: ({ reason }) => reason,
    },
    'No files are reserved.',
  );
}

function describeHandover({ agent_name, path_pattern, released_ts, commit, branch, note }: Handover): string {
  const facts = [
    commit && `commit ${quoted(commit)}`,
    branch && `branch ${quoted(branch)}`,
    note && `note ${quoted(note, 1000)}`,
  ].filter(Boolean);
  return [`${agent_name} released ${quoted(path_pattern)} ${fromNow(released_ts)}`, ...facts].join('; ');
}

type ReserveResult = Output<'file_reservation_paths'> & QueueFacts;

const conflictAsResult = (error: unknown): ReserveResult => ({ granted: [], ...refusalOf(error), handovers: [] });

function nextStep({ conflicts, withdrawn, deadlock }: ReserveResult, { notify, wait }: ReserveOptions): string {
  if (withdrawn || deadlock) return '';
  if (conflicts.some(({ holders }) => holders.some((holder) => holder.project_key))) {
    return "--notify does not reach the holder's project; use --wait.";
  }
  if (notify) return 'You get mail when it is free.';
  if (wait) return `Wait again within ${LIMITS.keptPlaceSeconds / 60} minutes to keep your place, or mail the holder.`;
  return 'Use --wait or --notify, or mail the holder.';
}

export async function runReserve(paths: string[], options: ReserveOptions): Promise<void> {
  const { project_key, agent: agent_name, show } = await openSession(options);
  const { ttl: ttl_seconds, reason, notify } = options;
  const request = { project_key, agent_name, paths, ttl_seconds, exclusive: !options.shared, reason, notify };
  const result = await attemptUntil<ReserveResult>(
    options,
    ({ client }, wait_seconds) => client.file_reservation_paths({ ...request, wait_seconds }).catch(conflictAsResult),
    ({ conflicts, withdrawn }) => conflicts.length === 0 || withdrawn === true,
    deadlockTeller(),
  );
  if (result.conflicts.length > 0) process.exitCode = EXIT.conflict;

  show(result, ({ granted, conflicts, handovers, unmerged = [] }) => {
    if (conflicts.length === 0) {
      printReservations(granted);
      for (const handover of handovers) print(describeHandover(handover));
      for (const entry of unmerged) print(describeUnmerged(entry));
      return;
    }
    describeConflicts(conflicts, 50).forEach(warn);
    describeQueue(result).forEach(warn);
    warn(`Nothing was reserved. ${nextStep(result, options)}`.trim());
  });
}

export async function runRelease(paths: string[], options: CommonOptions & { note?: string; commit?: string }) {
  const { client, project_key, agent: agent_name, show } = await openSession(options);
  const { note, commit } = options;
  // An empty argument is an unset shell variable, and must not widen into "all".
  const filter = paths.length > 0 ? { paths: paths.filter(Boolean) } : {};
  const result = await client.release_file_reservations({ project_key, agent_name, ...filter, note, commit });
  show(result, ({ released }) => print(`Released ${count(released, 'reservation')} of ${agent_name}.`));
}
