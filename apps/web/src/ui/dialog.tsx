import { type ReactNode, type SubmitEvent, useEffect, useId, useRef } from 'react';
import { createStore, useStore } from '../state/store.ts';
import { announce } from './toasts.tsx';

// Held apart from the row that asked, which a live update may remove while the dialog is open.
const shown = createStore<ReactNode>(undefined);

/** Takes an element that draws a `Dialog`. */
export const showDialog = (dialog: ReactNode) => shown.set(dialog);

export function ShownDialog() {
  // What was asked of one project must not be done to the next.
  useEffect(() => () => shown.set(undefined), []);
  return useStore(shown);
}

interface Props {
  title: string;
  /** The text of the button that goes ahead. */
  verb: string;
  look?: 'danger' | 'primary';
  disabled: boolean;
  /** The dialog stays open if this gives nothing. */
  act(): Promise<object | undefined>;
  done: string;
  children: ReactNode;
}

export function Dialog({ title, verb, look = 'danger', disabled, act, done, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    dialog.current?.showModal();
  }, []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const result = !disabled && (await act());
    if (!result) return;
    announce(done, (result as { warnings?: string[] }).warnings);
    dialog.current?.close();
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={() => shown.set(undefined)}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <div className="buttons end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button type="submit" className={look} disabled={disabled}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
