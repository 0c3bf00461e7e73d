import type { Agent, Reservation, Task } from '@agent-mail/protocol';
import { useEffect, useRef } from 'react';
import { useProject } from '../data/project.ts';
import { Avatar } from '../ui/avatar.tsx';
import { agentLabel, Badge, stateLabel } from '../ui/badge.tsx';
import { Link } from '../ui/link.tsx';
import { Path } from '../ui/path.tsx';
import { Ago } from '../ui/time.tsx';
import { count } from '../ui/wording.ts';
import { confirmRetire, confirmShutdown } from './confirmations.ts';

const PATHS_SHOWN = 4;

interface Props {
  agent: Agent;
  reservations: Reservation[];
  tasks: Task[];
  isMarked: boolean;
}

function Holdings({ reservations, tasks }: Pick<Props, 'reservations' | 'tasks'>) {
  const { path } = useProject();
  if (reservations.length + tasks.length === 0) return <span className="minor">Nothing</span>;
  return (
    <ul>
      {tasks.map(({ id, subject }) => (
        <li key={`task ${id}`}>
          <Link href={path('tasks', id)}>
            Task {id}: {subject}
          </Link>
        </li>
      ))}
      {reservations.slice(0, PATHS_SHOWN).map(({ id, path_pattern }) => (
        <li key={id}>
          <Path path={path_pattern} />
        </li>
      ))}
      {reservations.length > PATHS_SHOWN && (
        <li>
          <Link href={path('files')}>and {count(reservations.length - PATHS_SHOWN, 'more path')}</Link>
        </li>
      )}
    </ul>
  );
}

export function AgentCard({ agent, reservations, tasks, isMarked }: Props) {
  const { name, reason, stage, task_description, unread_count } = agent;
  const { path } = useProject();
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    if (isMarked) card.current?.scrollIntoView({ block: 'nearest' });
  }, [isMarked]);

  const label = agentLabel(agent);
  const [reported] = stateLabel(agent.state);
  const about = [agent.role, agent.program, agent.model, agent.supervisor && `reports to ${agent.supervisor}`];
  return (
    <article ref={card} className={isMarked ? 'card agent marked' : 'card agent'} aria-label={name}>
      <header>
        <Avatar name={name} />
        <div className="grow">
          <h2 className="one-line" title={name}>
            {name}
          </h2>
          <p className="minor clamped">{about.filter(Boolean).join(' · ')}</p>
        </div>
        <Badge label={label} />
      </header>
      {task_description && (
        <p className="clamped" dir="auto" title={task_description}>
          {task_description}
        </p>
      )}
      {reason && (
        <p className="reason plain-text" title={reason} dir="auto">
          <span className="clamped">{reason}</span>
        </p>
      )}
      <dl className="details">
        {stage && (
          <>
            <dt>Stage</dt>
            <dd>{stage}</dd>
          </>
        )}
        <dt>Last active</dt>
        <dd>
          <Ago ts={agent.last_active_ts} />
          {label[0] !== reported && ` (${reported.toLowerCase()})`}
        </dd>
        <dt>Mail</dt>
        <dd className="links">
          <Link href={path('threads', undefined, { q: `to:${name}` })}>{unread_count} unread</Link>
          <Link href={path('threads', undefined, { q: `from:${name}` })}>Sent</Link>
        </dd>
        <dt>Holds</dt>
        <dd>
          <Holdings reservations={reservations} tasks={tasks} />
        </dd>
      </dl>
      {agent.liveness !== 'retired' && (
        <footer className="buttons">
          <Link className="button" href={path('compose', undefined, { to: name })}>
            Message
          </Link>
          <button type="button" className="quiet" onClick={() => confirmShutdown(name)}>
            Ask to shut down
          </button>
          <button type="button" className="quiet" onClick={() => confirmRetire(name)}>
            Retire
          </button>
        </footer>
      )}
    </article>
  );
}
