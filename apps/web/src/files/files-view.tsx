import type { Reservation } from '@agent-mail/protocol';
import { useReservations } from '../data/queries.ts';
import { useRoute } from '../state/navigation.ts';
import { Empty, ProjectCommand } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { Lookup } from './lookup.tsx';
import { ReservationTable } from './reservation-table.tsx';
import { Timeline } from './timeline.tsx';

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

/** A path is often pasted from a message, with its quotes or its line. As part of the name, they would make it free. */
const barePath = (pasted: string) =>
  pasted
    .trim()
    .replace(/^(["'`])(.+)\1$/, '$2')
    .replace(/(?<=.)(?::\d+(?:[:-]\d+)?|#L\d+(?:-L\d+)?)$/, '');

export function FilesView() {
  const path = barePath(useRoute().query.get('path') ?? '');
  const live = useReservations();
  return (
    <div className="page">
      <header className="page-header">
        <h1>Files</h1>
        <SearchBox parameter="path" label="Path to look up" hint="Who holds this file, folder or pattern?" />
      </header>
      {!path && <Timeline />}
      <section aria-labelledby="held-now">
        <header className="section-header">
          <h2 id="held-now">Held now</h2>
        </header>
        {!live.data && <Pending query={live} />}
        {live.data && (path ? <Lookup path={path} reservations={live.data} /> : <HeldNow reservations={live.data} />)}
      </section>
    </div>
  );
}
