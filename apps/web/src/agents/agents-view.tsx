import { api, listAll } from '../data/api.ts';
import { useProjectQuery, useReservations, useStatus, useTasks } from '../data/queries.ts';
import { setParameter, useRoute } from '../state/navigation.ts';
import { CallCommand, Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { AgentCard } from './agent-card.tsx';
import { confirmShutdown } from './confirmations.ts';

export function AgentsView() {
  const { item: marked, query } = useRoute();
  const showsRetired = query.has('retired');
  const status = useStatus();
  const reservations = useReservations();
  const tasks = useTasks('in_progress');
  const everyone = useProjectQuery(
    ['agents'],
    (project_key) => listAll((range) => api.list_agents({ project_key, include_retired: true, ...range })),
    { enabled: showsRetired },
  );

  const working = status.data?.agents ?? [];
  const retired = (showsRetired ? (everyone.data ?? []) : []).filter(
    ({ id, liveness }) => liveness === 'retired' && !working.some((agent) => agent.id === id),
  );
  const agents = [...working, ...retired];
  const awaited = [status, reservations, tasks].find(({ data }) => !data);

  return (
    <div className="page">
      <header className="page-header">
        <h1>Agents</h1>
        <label className="check">
          <input
            type="checkbox"
            checked={showsRetired}
            onChange={(event) => setParameter('retired', event.target.checked ? 'shown' : '')}
          />
          Show retired
        </label>
        {working.length > 1 && (
          <button type="button" onClick={() => confirmShutdown()}>
            Ask all to shut down
          </button>
        )}
      </header>
      {awaited && <Pending query={awaited} />}
      {!awaited && agents.length === 0 && (
        <Empty title="No agents are at work">
          <p>An agent joins by registering:</p>
          <CallCommand tool="register_agent" input={{ name: 'BlueLake' }} />
        </Empty>
      )}
      {!awaited && (
        <div className="agent-grid">
          {agents.map((agent) => (
            <AgentCard
              key={agent.id}
              agent={agent}
              reservations={reservations.data?.filter(({ agent_name }) => agent_name === agent.name) ?? []}
              tasks={tasks.data?.filter(({ owner }) => owner === agent.name) ?? []}
              isMarked={agent.name === marked}
            />
          ))}
        </div>
      )}
    </div>
  );
}
