import type { Output } from '@agent-mail/protocol';
import type { ReactNode } from 'react';
import { useWaits } from '../data/queries.ts';
import { Command, Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { count } from '../ui/wording.ts';
import { LockTable } from './lock-table.tsx';
import { WaitsPicture } from './picture.tsx';
import { WaitTable } from './wait-table.tsx';
import { describeChain } from './wording.ts';

type Data = Output<'list_waits'>;

const MOST_CYCLES = 3;

function Summary({ data: { root, longest_chain, cycles, truncated } }: { data: Data }) {
  return (
    <div role="status">
      {cycles.slice(0, MOST_CYCLES).map((cycle) => (
        <p key={cycle.join()} className="verdict tone-bad">
          <strong>Deadlock:</strong> {describeChain([...cycle, ...cycle.slice(0, 1)])}. Withdraw one of these requests,
          or revoke what it waits for.
        </p>
      ))}
      {cycles.length > MOST_CYCLES && (
        <p className="verdict tone-bad">And {count(cycles.length - MOST_CYCLES, 'more deadlock')}.</p>
      )}
      {root && (
        <p className="verdict tone-warn">
          <strong>{root}</strong> is at the root of the longest chain: {describeChain(longest_chain)}.
        </p>
      )}
      {truncated && (
        <p className="verdict tone-plain">There are more waits or locks than these, which are the oldest.</p>
      )}
    </div>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <header className="section-header">
        <h2>{title}</h2>
      </header>
      {children}
    </section>
  );
}

function Sections({ data }: { data: Data }) {
  return (
    <>
      <Section title="Who waits on whom">
        <Summary data={data} />
        <WaitsPicture data={data} />
        {data.waits.length > 0 ? (
          <WaitTable waits={data.waits} />
        ) : (
          <div className="card">
            <Empty title="Nobody is waiting">
              <p>Agents that wait for files, locks, tasks or answers show here.</p>
            </Empty>
          </div>
        )}
      </Section>
      <Section title="Named locks">
        {data.locks.length > 0 ? (
          <LockTable locks={data.locks} />
        ) : (
          <div className="card">
            <Empty title="No locks are held">
              <p>A lock guards what is no file, such as a build or a test database. In the repository, run:</p>
              <Command text="agent-mail lock test-db -- npm test" />
            </Empty>
          </div>
        )}
      </Section>
    </>
  );
}

export function WaitsView() {
  const waits = useWaits();
  return (
    <div className="page">
      <header className="page-header">
        <h1>Waits</h1>
      </header>
      {waits.data ? <Sections data={waits.data} /> : <Pending query={waits} />}
    </div>
  );
}
