import { type Agent, type Attention, nameKey } from '@agent-mail/protocol';
import { api, listAll } from '../data/api.ts';
import { useProjectQuery, useReservations, useStatus, useTasks } from '../data/queries.ts';
import { useQuestions } from '../needs-you/questions.ts';
import { setParameter, useRoute } from '../state/navigation.ts';
import { CallCommand, Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { AgentCard } from './agent-card.tsx';
import { AgentQuestion } from './agent-question.tsx';
import { confirmShutdown } from './confirmations.ts';

const NO_ATTENTION: Attention[] = [];

export function AgentsView() {
  const { item: named, query } = useRoute();
  const isNamed = ({ name }: Agent) => named !== undefined && nameKey(name) === nameKey(named);
  const showsRetired = query.has('retired');
  const status = useStatus();
  const reservations = useReservations();
  const tasks = useTasks('in_progress');
  const shutdowns = useProjectQuery(['shutdowns'], (project_key) => api.list_shutdowns({ project_key }));
  const { questions, isSettling } = useQuestions(status.data?.attention ?? NO_ATTENTION);

  const working = status.data?.agents ?? [];
  const needsRetired = showsRetired || named !== undefined;
  const everyone = useProjectQuery(
    ['agents'],
    (project_key) => listAll((range) => api.list_agents({ project_key, include_retired: true, ...range })),
    { enabled: needsRetired },
  );
  const workingIds = new Set(working.map(({ id }) => id));
  const retired = (everyone.data ?? []).filter(
    (agent) => agent.liveness === 'retired' && !workingIds.has(agent.id) && (showsRetired || isNamed(agent)),
  );
  const agents = [...working, ...retired];
  const isUnknown = named !== undefined && everyone.data !== undefined && ![...working, ...everyone.data].some(isNamed);
  const awaited = [status, reservations, tasks, shutdowns, ...(needsRetired ? [everyone] : [])].find(
    ({ data }) => !data,
  );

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
        {working.length > 1 && <WriteButton onClick={() => confirmShutdown()}>Ask all to shut down</WriteButton>}
      </header>
      {awaited && <Pending query={awaited} />}
      {isUnknown && (
        <p className="failure no-such-agent" role="alert">
          This project has no agent named {named}.
        </p>
      )}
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
              shutdown={shutdowns.data?.items.find(({ agent_name }) => agent_name === agent.name)}
              isMarked={isNamed(agent)}
            >
              {questions
                .filter(({ item }) => item.agent_name === agent.name)
                .map((question) => (
                  <AgentQuestion key={question.key} question={question} isSettling={isSettling} />
                ))}
            </AgentCard>
          ))}
        </div>
      )}
    </div>
  );
}
