import type { Reservation } from '@agent-mail/protocol';
import { api } from '../data/api.ts';
import { useProjectQuery, useReservations } from '../data/queries.ts';
import { useRoute } from '../state/navigation.ts';
import { Empty, ProjectCommand } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { someOf } from '../ui/wording.ts';
import { ReservationTable } from './reservation-table.tsx';
import { Timeline } from './timeline.tsx';

/** The server says which patterns cover the file. Those that merely contain the text are listed after them. */
function Lookup({ file, reservations }: { file: string; reservations: Reservation[] }) {
  const check = useProjectQuery(['reservations', 'check', file], (project_key) =>
    api.check_file_reservations({ project_key, files: [file] }),
  );
  if (!check.data) return <Pending query={check} />;
  const holders = check.data.conflicts.flatMap((conflict) => conflict.holders);
  const similar = reservations.filter(
    ({ id, path_pattern }) =>
      path_pattern.toLowerCase().includes(file.toLowerCase()) && !holders.some((holder) => holder.id === id),
  );
  const names = someOf([...new Set(holders.map(({ agent_name }) => agent_name))]);
  return (
    <>
      <p className={`verdict tone-${names ? 'warn' : 'good'}`} role="status">
        {names || 'Nobody'} holds <code>{file}</code> exclusively.
        {similar.length > 0 && ' Reservations with that text in their path are listed too.'}
      </p>
      {holders.length + similar.length > 0 && <ReservationTable reservations={[...holders, ...similar]} />}
    </>
  );
}

function HeldNow({ reservations }: { reservations: Reservation[] }) {
  if (reservations.length > 0) return <ReservationTable reservations={reservations} />;
  return (
    <div className="card">
      <Empty title="No files are held">
        <p>Agents reserve files before they edit them. So can you:</p>
        <ProjectCommand words={['reserve', 'README.md', '--ttl', '5m']} />
      </Empty>
    </div>
  );
}

export function FilesView() {
  const file = useRoute().query.get('path')?.trim();
  const live = useReservations();
  return (
    <div className="page">
      <header className="page-header">
        <h1>Files</h1>
        <SearchBox parameter="path" label="Path to look up" hint="Who holds this path?" />
      </header>
      {!file && <Timeline />}
      <section aria-labelledby="held-now">
        <header className="section-header">
          <h2 id="held-now">Held now</h2>
        </header>
        {!live.data && <Pending query={live} />}
        {live.data && (file ? <Lookup file={file} reservations={live.data} /> : <HeldNow reservations={live.data} />)}
      </section>
    </div>
  );
}
