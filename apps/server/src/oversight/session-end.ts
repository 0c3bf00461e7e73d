import { requireRegisteredAgent } from '../agents/queries.ts';
import type { AgentRow } from '../agents/tables.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { bullets, code } from '../mail/markdown.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import type { Handler } from '../projects/call.ts';
import { endReservations } from '../reservations/ending.ts';
import { selectLocks } from '../reservations/locks.ts';
import { nameOfHeld, selectHeldBy } from '../reservations/queries.ts';
import { settleLeases } from '../tasks/leases.ts';
import { reasonStart, selectOwnedBy } from '../tasks/queries.ts';
import { forgetSeeker } from '../tasks/seekers.ts';
import { retire } from './retire.ts';

function tellSupervisor(tx: ProjectWrite, { name, supervisor }: AgentRow, left: string[]): Promise<void> {
  return sendSystemMail(tx, [
    {
      to: supervisor ? [supervisor] : [],
      subject: `${name}'s session has ended with work in hand`,
      body: [
        `The session of ${name} has ended, and it still holds:`,
        bullets(left),
        'They stay held until they expire. Start it again under that name to go on, or free them now with retire_agent.',
      ],
    },
  ]);
}

/** Only what the hook took ends with a session. What the agent asked for stays, since it may be started again. */
export const endSession: Handler<'end_session'> = (input, call) =>
  call.write(async (tx) => {
    const [agent] = await Promise.all([requireRegisteredAgent(tx, input.agent_name), settleLeases(tx)]);
    const [held, locks, owned] = await Promise.all([
      selectHeldBy(tx, tx.projectId, agent.name, tx.now),
      selectLocks(tx, tx.projectId, agent.name),
      selectOwnedBy(tx, tx.projectId, agent.name, tx.now),
    ]);
    const automatic = held.filter((row) => row.automatic);
    endReservations(tx, automatic, { cause: 'released', note: 'Its session ended before this was committed' });
    forgetSeeker(tx, agent.name);

    const left = [
      ...owned.map(({ id, subject }) => reasonStart(id) + code(subject)),
      ...held.filter((row) => !row.automatic && row.task_id === null).map(({ path_pattern }) => code(path_pattern)),
      ...locks.map((row) => `the lock ${code(nameOfHeld(row))}`),
    ];
    if (left.length === 0 && input.retire) await retire(tx, agent);
    if (left.length > 0) await tellSupervisor(tx, agent, left);
    return { still_held: left.length };
  });
