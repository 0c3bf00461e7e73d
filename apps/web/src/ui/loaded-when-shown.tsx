import { type ComponentType, useEffect } from 'react';
import { createStore, useStore } from '../state/store.ts';
import { Empty } from './empty.tsx';

const Loading = () => (
  <div className="pending">
    <p className="loading">Loading…</p>
  </div>
);

/** A browser remembers that an import has failed, so only a reload tries again. */
const NotLoaded = () => (
  <Empty title="This view could not be loaded">
    <p>The server is away, or has been upgraded since this page was opened. Your drafts are saved.</p>
    <button type="button" onClick={() => location.reload()}>
      Reload
    </button>
  </Empty>
);

/** A component whose code is no part of the first load. React's `lazy` would hold it back for 300 ms. */
export function loadedWhenShown<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const current = createStore<ComponentType<Props>>(Loading);
  // biome-ignore lint/correctness/noComponentHookFactories: like `lazy`, this is called once, as a module loads
  return function LoadedWhenShown(props) {
    const Shown = useStore(current);
    useEffect(() => {
      load().then(current.set, () => current.set(NotLoaded));
    }, []);
    return <Shown {...props} />;
  };
}
