import { sql } from 'drizzle-orm';
import { integers } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { bullets, code, paragraphs, sendSystemMail } from '../mail/system-mail.ts';
import { announceFreed } from './interests.ts';
import { type ReservationRow, reservations } from './tables.ts';

export interface Ending {
  cause: 'released' | 'expired' | 'revoked';
  note?: string;
  commit?: string;
  /** Who revoked it. */
  by?: string;
}

export function eventFacts({ id, path_pattern, exclusive, expires_ts, task_id }: ReservationRow) {
  return { file_reservation_id: id, path_pattern, exclusive, expires_ts, task_id };
}

/** Every reservation ends here, so that those who wait for its paths always hear of it. */
export function endReservations(tx: ProjectWrite, rows: ReservationRow[], { cause, note, commit, by }: Ending): void {
  if (rows.length === 0) return;
  tx.write(sql`
    update ${reservations} set released_ts = least(expires_ts, ${tx.now}), note = ${note ?? null}, commit = ${commit ?? null}
    where id = any(${integers(rows.map(({ id }) => id))})`);
  for (const row of rows) tx.emit(`reservation.${cause}`, row.agent_name, { ...eventFacts(row), ...(by && { by }) });
  tx.beforeCommit(announceFreed);
}

export function describeReservation({ path_pattern, reason }: ReservationRow): string {
  return reason ? `${code(path_pattern)}, reserved for ${code(reason.replace(/\s+/g, ' '))}` : code(path_pattern);
}

/** Records the reservations that have run out, and tells their holders. Returns whether there were any. */
export async function settleExpiries(tx: ProjectWrite): Promise<boolean> {
  const due = await tx.query<ReservationRow>(sql`
    select * from (
      select * from ${reservations} where released_ts is null and expires_ts <= ${tx.now} offset 0
    ) due where project_id = ${tx.projectId} order by id`);
  if (due.length === 0) return false;

  // The loss of a task's files is told with the loss of the task.
  const lostBy = new Map<string, ReservationRow[]>();
  for (const row of due.filter(({ task_id }) => task_id === null)) {
    lostBy.set(row.agent_name, [...(lostBy.get(row.agent_name) ?? []), row]);
  }
  await tx.housekeeping(() => {
    endReservations(tx, due, { cause: 'expired' });
    return sendSystemMail(
      tx,
      [...lostBy].map(([holder, rows]) => ({
        to: [holder],
        subject: `Reservation expired: ${rows
          .slice(0, 5)
          .map((row) => row.path_pattern)
          .join(', ')}`,
        body: paragraphs(
          'These reservations have expired, and others may take the files:',
          bullets(rows.map(describeReservation)),
          'If you are still editing them, call file_reservation_paths again first.',
        ),
      })),
    );
  });
  return true;
}
