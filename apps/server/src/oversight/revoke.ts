import { AgentMailError } from '@agent-mail/protocol';
import { and, eq } from 'drizzle-orm';
import { requireAgent } from '../agents/queries.ts';
import { selectAll } from '../db/query.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import type { Handler } from '../projects/call.ts';
import { describeReservation, endReservations } from '../reservations/ending.ts';
import { nameOfHeld, presentReservation } from '../reservations/queries.ts';
import { asReservation, selectRequests } from '../reservations/queue/requests.ts';
import { type ReservationRow, requests, reservations } from '../reservations/tables.ts';
import { freeTaskFiles, loseClaims, requeue, settleLeases } from '../tasks/leases.ts';
import { requireTask } from '../tasks/queries.ts';
import { requireRightToRevoke, withdraw } from './withdraw.ts';

async function requireLive(tx: ProjectWrite, id: number): Promise<ReservationRow> {
  const [row] = await tx.query(
    selectAll()
      .from(reservations)
      .where(and(eq(reservations.id, id), eq(reservations.project_id, tx.projectId))),
  );
  if (row && !row.released_ts) return row;
  const cause = row
    ? `Reservation ${id} ended at ${row.released_ts}.`
    : `There is no reservation ${id} in this project.`;
  throw new AgentMailError('reservation_not_found', `${cause} list_file_reservations shows the live ones.`);
}

export const revokeReservation: Handler<'force_release_file_reservation'> = (
  { agent_name, file_reservation_id, note },
  call,
) =>
  call.write(async (tx) => {
    const [{ name: by }] = await Promise.all([requireAgent(tx, tx.projectId, agent_name), settleLeases(tx)]);
    const [request] = await selectRequests(tx, eq(requests.id, file_reservation_id));
    if (request) {
      await withdraw(tx, call, by, [request], note);
      return presentReservation({ ...asReservation(request, request.patterns[0] ?? ''), released_ts: tx.now });
    }
    const row = await requireLive(tx, file_reservation_id);
    await requireRightToRevoke(tx, call, by, row.agent_name, 'revoke a reservation');
    const ending = { cause: 'revoked', note, by } as const;
    const why = [`${by} revoked the reservation of ${describeReservation(row)}.`, { quote: note }];

    if (row.task_id === null) {
      endReservations(tx, [row], ending);
      const [what, nextStep] = row.is_lock
        ? ['Lock', 'Stop what it guards, or acquire it again first.']
        : ['Reservation', 'Stop editing those files, or reserve them again first.'];
      const subject = `${what} revoked: ${nameOfHeld(row)}`;
      await sendSystemMail(tx, [{ to: [row.agent_name], subject, body: [...why, nextStep] }]);
    } else {
      const task = await requireTask(tx, tx.projectId, row.task_id);
      await freeTaskFiles(tx, task, ending);
      await requeue(tx, [task], 'revoked');
      await loseClaims(tx, 'revoked', [{ task, what: 'is pending again', why }], by === task.owner ? undefined : by);
    }
    return presentReservation({ ...row, released_ts: tx.now });
  });
