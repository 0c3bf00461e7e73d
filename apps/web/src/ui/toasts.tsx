import { createStore, useStore } from '../state/store.ts';
import { Icon } from './icon.tsx';

const SHOWN_MS = 4000;

const toast = createStore<{ text: string; warnings: string[] } | undefined>(undefined);

/** Says that something was done. With warnings it stays until it is dismissed or replaced. */
export function announce(text: string, warnings: string[] = []): void {
  const shown = { text, warnings };
  toast.set(shown);
  if (warnings.length === 0) setTimeout(() => toast.get() === shown && toast.set(undefined), SHOWN_MS);
}

export function Toasts() {
  const shown = useStore(toast);
  return (
    <div role="status">
      {shown && (
        <div className="toast">
          <span>{[shown.text, ...shown.warnings].join(' ')}</span>
          <button type="button" className="quiet" aria-label="Dismiss" onClick={() => toast.set(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
