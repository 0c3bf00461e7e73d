/** What a release and a finished task have in common: they end reservations, and hand a commit to whoever comes next. */

import { type PathSet, setOfPatterns } from '@agent-mail/paths';
import { type CallerCheckout, quote, someOf } from '@agent-mail/protocol';
import { and, eq } from 'drizzle-orm';
import { selectAll, update } from '../db/query.ts';
import { integers, isAnyOf } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { heldTexts, patternOf } from '../reservations/conflicts.ts';
import { endReservations } from '../reservations/ending.ts';
import { type ReservationRow, reservations } from '../reservations/tables.ts';
import { recordHandedCommit } from './handed-commits.ts';
import { type CheckoutRow, checkouts } from './tables.ts';
import { checkoutKey } from './workplaces.ts';

export interface Handover {
  agentName: string;
  /** Those that are live end now. Those that have ended get the note and the commit. */
  rows: ReservationRow[];
  note?: string;
  /** As the caller named it. By default it is the head of the caller's checkout. */
  commit?: string;
  taskId: number | null;
  /** The head is not handed over if it has commits to these files. */
  unfinished?: PathSet;
}

export interface HandedOver {
  warnings: string[];
  /** The caller has been told to commit and release again. */
  awaitsCommit: boolean;
}

/** The stored report of the caller's checkout, if the caller has just made it. */
async function findFreshReport(tx: ProjectWrite, from: CallerCheckout | undefined): Promise<CheckoutRow | undefined> {
  if (!from?.head) return undefined;
  const isOwn = and(eq(checkouts.project_id, tx.projectId), eq(checkouts.key, checkoutKey(from.clone, from.path)));
  return (
    await tx.query(
      selectAll()
        .from(checkouts)
        .where(and(isOwn, eq(checkouts.head, from.head))),
    )
  )[0];
}

const someFiles = (files: string[]) => someOf(files, 10, quote);

const WARNINGS = {
  uncommitted: (files: string[]) =>
    `Your changes to ${someFiles(files)} are not committed, so no other checkout can get them. Once you have committed them, call release_file_reservations to hand the commit over.`,
  unfinished: (files: string[]) =>
    `No commit was handed over, since your branch has commits to ${someFiles(files)} for a task that is not completed. If others may merge it anyway, call release_file_reservations with the commit.`,
};

function endOrAnnotate(tx: ProjectWrite, { rows, note }: Handover, commit?: string, branch?: string): void {
  tx.changed = true;
  endReservations(
    tx,
    rows.filter((row) => !row.released_ts),
    { cause: 'released', note, commit, branch },
  );
  const ended = rows.filter((row) => row.released_ts).map(({ id }) => id);
  if (ended.length === 0 || (note === undefined && !commit)) return;
  const values = { note, ...(commit && { commit, branch: branch ?? null }) };
  tx.queue(
    update(reservations)
      .set(values)
      .where(isAnyOf(reservations.id, integers(ended))),
  );
}

/** `from` is the caller's checkout, if its head may be handed over. */
export async function handOver(
  tx: ProjectWrite,
  from: CallerCheckout | undefined,
  handover: Handover,
): Promise<HandedOver> {
  const { agentName, rows, taskId, unfinished } = handover;
  const named = handover.commit?.trim();
  const meansHead = !named || named === 'HEAD';
  const head = meansHead || from?.head?.startsWith(named) ? from?.head : undefined;
  const report = head ? await findFreshReport(tx, from) : undefined;
  // A shared reservation is for reading, and so hands nothing over.
  const patterns = rows.filter((row) => row.ever_exclusive).flatMap(heldTexts);
  const hasWork = patterns.length > 0 || taskId !== null;

  const withheld = named ? [] : (report?.committed.filter((name) => unfinished?.hasFile(name)) ?? []);
  if (withheld.length > 0) {
    endOrAnnotate(tx, handover);
    return { warnings: hasWork ? [WARNINGS.unfinished(withheld)] : [], awaitsCommit: false };
  }
  const commit = (meansHead && head) || handover.commit;
  endOrAnnotate(tx, handover, commit, head && from?.branch);
  if (!hasWork || !commit) return { warnings: [], awaitsCommit: false };

  const released = setOfPatterns(patterns.map(patternOf));
  // A task that names no files may have changed any.
  const uncommitted = report?.uncommitted.filter((name) => patterns.length === 0 || released.hasFile(name)) ?? [];
  const partial = uncommitted.length > 0;
  const holdsNoneOfTheTask = partial && report?.committed.length === 0;
  const origin = head && { commit: head, from, report };
  await recordHandedCommit(tx, {
    agentName,
    commit,
    patterns,
    partial,
    taskId: holdsNoneOfTheTask ? null : taskId,
    ...origin,
  });
  return { warnings: partial ? [WARNINGS.uncommitted(uncommitted)] : [], awaitsCommit: partial };
}
