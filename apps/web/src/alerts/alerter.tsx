import { useEffect, useState } from 'react';
import { api } from '../data/api.ts';
import { ProjectSlug, useProject } from '../data/project.ts';
import { readUnreadMail, useProjectQuery, useProjects } from '../data/queries.ts';
import { folderOf } from '../shell/project-switcher.tsx';
import { useStore } from '../state/store.ts';
import { alertsOf, showNew } from './alerts.ts';
import { alertsSince, canAlert } from './setting.tsx';

/** One item can take another's place and leave the count as it was. */
const LOOK_AGAIN_MS = 60_000;

/** True in one of the browser's tabs at a time. When that tab closes, another takes over. */
function useIsChosenTab(): boolean {
  const [isChosen, setChosen] = useState(false);
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const hold = () => {
      setChosen(true);
      return signal.aborted || new Promise((resolve) => signal.addEventListener('abort', resolve));
    };
    // It rejects when the tab leaves before its turn.
    navigator.locks.request('agent-mail:alerts', { signal }, hold).catch(() => {});
    return () => leaving.abort();
  }, []);
  return isChosen;
}

function ProjectWatch({ name, count }: { name: string; count: number }) {
  const { project_key: slug } = useProject();
  const { data: alerts } = useProjectQuery(
    ['status', 'alerts', count],
    async (project_key) => {
      const [status, unread] = await Promise.all([api.project_status({ project_key }), readUnreadMail(project_key)]);
      return alertsOf(project_key, status.attention, unread.items);
    },
    // A list that was kept from an earlier time with the same count would show its items again.
    { refetchInterval: LOOK_AGAIN_MS, refetchIntervalInBackground: true, gcTime: 0 },
  );
  useEffect(() => {
    if (alerts) showNew(slug, name, alerts);
  }, [slug, name, alerts]);
  return null;
}

function Watches() {
  const projects = useProjects().data ?? [];
  if (!useIsChosenTab()) return null;
  return projects.map(
    (project) =>
      project.needs_you !== 0 && (
        <ProjectSlug key={project.slug} value={project.slug}>
          <ProjectWatch name={folderOf(project)} count={project.needs_you ?? 0} />
        </ProjectSlug>
      ),
  );
}

/** Draws nothing. While notifications are on, it shows one for what comes to need the person in any project. */
export function Alerter() {
  return useStore(alertsSince) !== '' && canAlert && Notification.permission === 'granted' && <Watches />;
}
