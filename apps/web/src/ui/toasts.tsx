import { createStore, useStore } from '../state/store.ts';
import { forPerson } from './for-person.ts';
import { Icon } from './icon.tsx';

const SHOWN_MS = 4000;

const toast = createStore<{ text: string; undo?(): void } | undefined>(undefined);

/** Says that something was done. With warnings it stays until it is dismissed or replaced. */
export function announce(text: string, warnings: string[] = []): void {
  const shown = { text: [text, ...warnings.map((warning) => forPerson(warning))].join(' ') };
  toast.set(shown);
  if (warnings.length === 0) setTimeout(() => toast.get() === shown && toast.set(undefined), SHOWN_MS);
}

/** Stays until it is used, dismissed or replaced. */
export const offerUndo = (text: string, undo: () => void) => toast.set({ text, undo });

export function Toasts() {
  const shown = useStore(toast);
  const dismiss = () => toast.set(undefined);
  function undo() {
    dismiss();
    shown?.undo?.();
  }
  return (
    <div role="status">
      {shown && (
        <div className="toast">
          <span className="grow">{shown.text}</span>
          {shown.undo && (
            <button type="button" className="as-link" onClick={undo}>
              Undo
            </button>
          )}
          <button type="button" className="quiet" aria-label="Dismiss" onClick={dismiss}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
