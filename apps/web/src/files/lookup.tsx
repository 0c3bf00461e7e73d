import type { Reservation } from '@agent-mail/protocol';
import { api } from '../data/api.ts';
import { POLL_MS, useProjectQuery } from '../data/queries.ts';
import { Failure, Pending } from '../ui/failure.tsx';
import { someOf } from '../ui/wording.ts';
import { type Holder, ReservationTable } from './reservation-table.tsx';

const namesOf = (holders: Holder[]) => someOf([...new Set(holders.map(({ agent_name }) => agent_name))]);

function Verdict({ path, holders }: { path: string; holders: Holder[] }) {
  const asked = <code>{path}</code>;
  if (holders.length === 0) return <>{asked} is free to reserve.</>;
  if (holders.some(({ waiting }) => waiting)) {
    return (
      <>
        {asked} is kept for {namesOf(holders)}, whose wait comes first.
      </>
    );
  }
  const held = namesOf(holders.filter(({ exclusive }) => exclusive));
  const shared = namesOf(holders.filter(({ exclusive }) => !exclusive));
  const how = [held && `held by ${held}`, shared && `shared by ${shared}`].filter(Boolean).join(' and ');
  return (
    <>
      {asked} cannot be reserved exclusively: it overlaps what is {how}.
    </>
  );
}

/** The server says who would refuse a reservation of the path. Those that merely contain the text are listed apart. */
export function Lookup({ path, reservations }: { path: string; reservations: Reservation[] }) {
  // No event tells of a nested project's reservations, or that a wait has stopped holding others back.
  const preview = useProjectQuery(
    ['waits', 'preview', path],
    (project_key) => api.preview_reservation({ project_key, path }),
    { refetchInterval: POLL_MS },
  );
  if (!preview.data) return <Pending query={preview} />;
  // An answer that could not be renewed may no longer be true.
  if (preview.error) return <Failure error={preview.error} />;
  const holders = preview.data.conflicts.flatMap((conflict) => conflict.holders);
  const similar = reservations.filter(
    ({ id, path_pattern }) =>
      path_pattern.toLowerCase().includes(path.toLowerCase()) && !holders.some((holder) => holder.id === id),
  );
  return (
    <>
      <p className={`verdict tone-${holders.length > 0 ? 'warn' : 'good'}`} role="status">
        <Verdict path={path} holders={holders} />
      </p>
      {holders.length > 0 && <ReservationTable reservations={holders} />}
      {similar.length > 0 && (
        <section className="similar" aria-labelledby="similar">
          <header className="section-header">
            <h3 id="similar">Other reservations with that text in their path</h3>
          </header>
          <ReservationTable reservations={similar} />
        </section>
      )}
    </>
  );
}
