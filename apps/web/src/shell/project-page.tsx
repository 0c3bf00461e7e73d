import { type ComponentType, useEffect } from 'react';
import { flushSync } from 'react-dom';
import { Alerter } from '../alerts/alerter.tsx';
import { ComposeView } from '../compose/compose-view.tsx';
import { hasCode } from '../data/api.ts';
import { useLastingError } from '../data/lasting-error.ts';
import { useLiveUpdates } from '../data/live.ts';
import { useProject } from '../data/project.ts';
import { useStatus } from '../data/queries.ts';
import { useCarriedAnswers } from '../needs-you/carried-answers.ts';
import { countText, useNeedsYouCounts } from '../needs-you/counts.ts';
import { navigate, useRoute } from '../state/navigation.ts';
import type { View } from '../state/routes.ts';
import { useShortcut } from '../state/shortcut.ts';
import { ThreadsView } from '../threads/threads-view.tsx';
import { ShownDialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Failure } from '../ui/failure.tsx';
import { Link } from '../ui/link.tsx';
import { loadedWhenShown } from '../ui/loaded-when-shown.tsx';
import { ReadOnlyNotice } from '../ui/read-only.tsx';
import { focusSearch } from '../ui/search-box.tsx';
import { Toasts } from '../ui/toasts.tsx';
import { FrontPage } from './front-page.tsx';
import { lastProject } from './home.tsx';
import { useProjectName } from './project-switcher.tsx';
import { Sidebar, VIEW_NAMES } from './sidebar.tsx';
import { SignOutButton } from './sign-in.tsx';

const VIEW_COMPONENTS: Record<View, ComponentType> = {
  // A key opens these two and the person types on at once, so they cannot wait for their code.
  threads: ThreadsView,
  compose: ComposeView,
  'needs-you': loadedWhenShown(async () => (await import('../needs-you/needs-you-view.tsx')).NeedsYouView),
  agents: loadedWhenShown(async () => (await import('../agents/agents-view.tsx')).AgentsView),
  files: loadedWhenShown(async () => (await import('../files/files-view.tsx')).FilesView),
  waits: loadedWhenShown(async () => (await import('../waits/waits-view.tsx')).WaitsView),
  branches: loadedWhenShown(async () => (await import('../branches/branches-view.tsx')).BranchesView),
  tasks: loadedWhenShown(async () => (await import('../tasks/tasks-view.tsx')).TasksView),
  report: loadedWhenShown(async () => (await import('../report/report-view.tsx')).ReportView),
};

const NoSuchView = () => <Empty title="There is no such page">Choose a view from the menu.</Empty>;

function useTabTitle(view: View | undefined): void {
  const { here, elsewhere, hasMore } = useNeedsYouCounts();
  const count = countText(here + elsewhere, hasMore);
  const title = `${count && `(${count}) `}${view ? `${VIEW_NAMES[view]} · ` : ''}${useProjectName()} · Agent Mail`;
  useEffect(() => {
    document.title = title;
    return () => {
      document.title = 'Agent Mail';
    };
  }, [title]);
}

export function ProjectPage() {
  const { project_key, path } = useProject();
  const { view } = useRoute();
  const error = useLastingError(useStatus());
  const stream = useLiveUpdates(project_key);
  // The stream can stay open while the database is away.
  const connection = error ? 'lost' : stream;
  useTabTitle(view);
  useCarriedAnswers();
  useEffect(() => lastProject.set(project_key), [project_key]);
  useShortcut('c', () => navigate(path('compose')));
  useShortcut('/', () => {
    if (focusSearch()) return;
    flushSync(() => navigate(path('threads')));
    focusSearch();
  });

  if (hasCode(error, 'project_not_found') || hasCode(error, 'forbidden') || hasCode(error, 'invalid_input')) {
    return (
      <FrontPage title="This project cannot be opened">
        <Failure error={error} />
        <div className="buttons">
          <Link className="button" href="/">
            Open another project
          </Link>
          <SignOutButton />
        </div>
      </FrontPage>
    );
  }

  const Shown = view ? VIEW_COMPONENTS[view] : NoSuchView;
  return (
    <div className="app">
      <Sidebar connection={connection} />
      <main>
        <ReadOnlyNotice />
        <Shown />
      </main>
      <Alerter />
      <div className="notices">
        <div role="status">
          {connection === 'lost' && (
            <p className="toast disconnected">Disconnected, so this may be out of date. Reconnecting…</p>
          )}
        </div>
        <Toasts />
      </div>
      <ShownDialog />
    </div>
  );
}
