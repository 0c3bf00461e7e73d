import { type Conflict, HUMAN, type Reservation } from '@agent-mail/protocol';
import { useProject } from '../data/project.ts';
import { useStatus } from '../data/queries.ts';
import { AgentName } from '../ui/avatar.tsx';
import { Badge, stateLabel } from '../ui/badge.tsx';
import { askToConfirm } from '../ui/confirm.tsx';
import { Link } from '../ui/link.tsx';
import { LongTable } from '../ui/long-table.tsx';
import { Path } from '../ui/path.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { Ago, TimeLeft } from '../ui/time.tsx';
import { confirmWithdraw } from '../waits/confirmations.ts';

/** A reservation. In a lookup it may also be another project's, or a wait that comes first. */
export type Holder = Reservation & Partial<Conflict['holders'][number]>;

function confirmRevoke({ id, agent_name, path_pattern, task_id }: Reservation): void {
  const ofTask = `It belongs to task ${task_id}, so ${agent_name} loses that task and all of its files, and the task is pending again.`;
  askToConfirm({
    title: 'Revoke this reservation?',
    subject: path_pattern,
    consequence: `${task_id === null ? `Others can then take it, even if ${agent_name} is still editing.` : ofTask} The agent is told by mail.`,
    verb: 'Revoke',
    noteLabel: 'Note to the agent (optional)',
    act: (run, note) => run('force_release_file_reservation', { agent_name: HUMAN, file_reservation_id: id, note }),
    done: 'Revoked.',
  });
}

function EndButton({ holder }: { holder: Holder }) {
  const { id, agent_name, path_pattern, waiting } = holder;
  return waiting ? (
    <WriteButton
      aria-label={`Withdraw the request of ${agent_name}`}
      onClick={() => confirmWithdraw(agent_name, id, path_pattern)}
    >
      Withdraw
    </WriteButton>
  ) : (
    <WriteButton aria-label={`Revoke ${path_pattern}`} onClick={() => confirmRevoke(holder)}>
      Revoke
    </WriteButton>
  );
}

function Row({ reservation, isStale }: { reservation: Holder; isStale: boolean }) {
  const { path } = useProject();
  const { path_pattern, agent_name, reason, task_id, waiting, project_key: otherProject } = reservation;
  return (
    <tr>
      <td className="what">
        <Path path={path_pattern} /> {!reservation.exclusive && <Badge label={['Shared', 'plain']} />}
        {otherProject && <div className="minor">in the project {otherProject}</div>}
      </td>
      <td className="who">
        <AgentName name={agent_name} /> {isStale && <Badge label={stateLabel('stale')} />}
      </td>
      <td className="why">
        <span className="clamped" dir="auto" title={reason}>
          {task_id === null || otherProject ? (
            reason
          ) : (
            <Link href={path('tasks', task_id)}>{reason || `Task ${task_id}`}</Link>
          )}
        </span>
      </td>
      <td className="how-long">
        <TimeLeft ts={reservation.expires_ts} />
        <span className="minor">
          {waiting ? 'asked' : 'taken'} <Ago ts={reservation.created_ts} />
        </span>
      </td>
      <td className="act">{!otherProject && <EndButton holder={reservation} />}</td>
    </tr>
  );
}

export function ReservationTable({ reservations }: { reservations: Holder[] }) {
  const stale = new Set(useStatus().data?.agents.flatMap(({ name, liveness }) => (liveness === 'stale' ? name : [])));
  return (
    <LongTable headings={{ what: 'Path', who: 'Held by', why: 'Why', 'how-long': 'For how long' }} items={reservations}>
      {(row) => (
        <Row
          key={`${row.id} ${row.path_pattern}`}
          reservation={row}
          isStale={row.liveness ? row.liveness === 'stale' : stale.has(row.agent_name)}
        />
      )}
    </LongTable>
  );
}
