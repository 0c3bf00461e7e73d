import type { Connection } from '../data/live.ts';
import { useProject } from '../data/project.ts';
import { useStatus } from '../data/queries.ts';
import logo from '../logo.svg';
import { countText, useNeedsYouCounts } from '../needs-you/counts.ts';
import { useRoute } from '../state/navigation.ts';
import type { View } from '../state/routes.ts';
import { agentLabel, type Label } from '../ui/badge.tsx';
import { Icon } from '../ui/icon.tsx';
import { Link } from '../ui/link.tsx';
import { WriteLink } from '../ui/read-only.tsx';
import { ProjectSwitcher } from './project-switcher.tsx';
import { SignOutButton } from './sign-in.tsx';
import { ThemeButton } from './theme-button.tsx';

export const VIEW_NAMES: Record<View, string> = {
  threads: 'Threads',
  'needs-you': 'Needs you',
  agents: 'Agents',
  files: 'Files',
  waits: 'Waits',
  branches: 'Branches',
  tasks: 'Tasks',
  report: 'Report',
  compose: 'New message',
};

const CONNECTION: Record<Connection, Label> = {
  connecting: ['Connecting', 'plain'],
  open: ['Live', 'good'],
  lost: ['Offline', 'bad'],
};

const COUNT_STYLES: Partial<Record<View, string>> = {
  'needs-you': 'count urgent',
  waits: 'count urgent conflicts',
  branches: 'count urgent conflicts',
};

const MOST_IN_TEAM = 50;

function ViewLink({ view, count }: { view: View; count?: string | number }) {
  const { path } = useProject();
  return (
    <Link href={path(view)} aria-current={useRoute().view === view && 'page'}>
      <Icon name={view} />
      <span>{VIEW_NAMES[view]}</span>
      {Boolean(count) && <span className={COUNT_STYLES[view] ?? 'count'}>{count}</span>}
    </Link>
  );
}

function Team() {
  const { path } = useProject();
  const agents = useStatus().data?.agents ?? [];
  const newest = agents.slice(-MOST_IN_TEAM);
  return (
    <section className="team" aria-label="Team">
      {newest.map((agent) => {
        const [state, tone] = agentLabel(agent);
        return (
          <Link key={agent.id} href={path('agents', agent.name)} title={`${agent.name}: ${agent.reason ?? state}`}>
            <span className={`dot tone-${tone}`} />
            <span className="one-line">{agent.name}</span>
            <small className="one-line">{state}</small>
          </Link>
        );
      })}
    </section>
  );
}

export function Sidebar({ connection }: { connection: Connection }) {
  const { path } = useProject();
  const status = useStatus().data;
  const { here, hasMore } = useNeedsYouCounts();
  const [state, tone] = CONNECTION[connection];
  return (
    <header className="sidebar">
      <div className="brand">
        <img src={logo} alt="Agent Mail" width={28} height={28} />
        <ProjectSwitcher />
      </div>
      <WriteLink className="button primary new-message" href={path('compose')} aria-label={VIEW_NAMES.compose}>
        <Icon name="compose" />
        <span>{VIEW_NAMES.compose}</span>
      </WriteLink>
      <nav aria-label="Views">
        <ViewLink view="threads" />
        <ViewLink view="needs-you" count={countText(here, hasMore)} />
        <ViewLink view="agents" count={status?.agents.length} />
        <ViewLink view="files" />
        <ViewLink view="waits" count={status?.attention.filter(({ kind }) => kind === 'deadlock').length} />
        <ViewLink view="branches" count={status?.attention.filter(({ kind }) => kind === 'merge_conflict').length} />
        <ViewLink
          view="tasks"
          count={status && status.task_counts.pending + status.task_counts.in_progress + status.task_counts.in_review}
        />
        <ViewLink view="report" />
      </nav>
      <Team />
      <div className="sidebar-foot">
        <span className="connection">
          <span className={`dot tone-${tone}`} />
          <span>{state}</span>
        </span>
        <ThemeButton />
        <SignOutButton />
      </div>
    </header>
  );
}
