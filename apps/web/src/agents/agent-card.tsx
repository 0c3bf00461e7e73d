import type { Agent, Reservation, ShutdownRequest, Task } from '@agent-mail/protocol';
import { type ReactNode, useEffect, useRef } from 'react';
import { useProject } from '../data/project.ts';
import { Avatar } from '../ui/avatar.tsx';
import { agentLabel, Badge, stateLabel } from '../ui/badge.tsx';
import { Link } from '../ui/link.tsx';
import { Path } from '../ui/path.tsx';
import { WriteButton, WriteLink } from '../ui/read-only.tsx';
import { Ago } from '../ui/time.tsx';
import { count } from '../ui/wording.ts';
import { confirmRetire, confirmShutdown } from './confirmations.ts';
import { ShutdownNote } from './shutdown-note.tsx';

const PATHS_SHOWN = 4;

interface Props {
  agent: Agent;
  reservations: Reservation[];
  tasks: Task[];
  shutdown?: ShutdownRequest;
  isMarked: boolean;
  /** Its questions to the person. */
  children: ReactNode;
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

function Reasons({ agent: { state, reason, error } }: { agent: Agent }) {
  // The reason of `hil` is its question, which the card shows with a form.
  if (state === 'hil') return null;
  return [...new Set([reason, error])].map(
    (text) =>
      text && (
        <p key={text} className={`reason plain-text ${state}`} title={text} dir="auto">
          <span className="clamped">{text}</span>
        </p>
      ),
  );
}

export function AgentCard({ agent, reservations, tasks, shutdown, isMarked, children }: Props) {
  const { name, stage, task_description, unread_count } = agent;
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
      <Reasons agent={agent} />
      {children}
      {/* An agent that accepted and has come back is no longer asked. */}
      {shutdown && (!shutdown.accepted || agent.liveness === 'retired') && <ShutdownNote request={shutdown} />}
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
          <WriteLink className="button" href={path('compose', undefined, { to: name })}>
            Message
          </WriteLink>
          <WriteButton className="quiet" onClick={() => confirmShutdown(name)}>
            Ask to shut down
          </WriteButton>
          <WriteButton className="quiet" onClick={() => confirmRetire(name)}>
            Retire
          </WriteButton>
        </footer>
      )}
    </article>
  );
}
