import { LIMITS } from '@agent-mail/protocol';
import { type SubmitEvent, useEffect, useId, useRef, useState } from 'react';
import { type Action, useAction } from '../data/action.ts';
import { createStore, useStore } from '../state/store.ts';
import { Failure } from './failure.tsx';
import { announce } from './toasts.tsx';

export interface Confirmation {
  title: string;
  /** The path that it is about. */
  subject?: string;
  consequence: string;
  /** The text of the button that goes ahead. */
  verb: string;
  /** The label of an optional note to the agent. */
  noteLabel?: string;
  act(run: Action['run'], note: string | undefined): Promise<object | undefined>;
  done: string;
}

// Held apart from the row that asked, which a live update may remove while the dialog is open.
const asked = createStore<Confirmation | undefined>(undefined);

export const askToConfirm = (confirmation: Confirmation) => asked.set(confirmation);

function Dialog({ title, subject, consequence, verb, noteLabel, act, done }: Confirmation) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [note, setNote] = useState('');
  const { run, busy, error } = useAction();
  const titleId = useId();
  useEffect(() => {
    dialog.current?.showModal();
  }, []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const result = await act(run, note.trim() || undefined);
    if (!result) return;
    announce(done, (result as { warnings?: string[] }).warnings);
    dialog.current?.close();
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={() => asked.set(undefined)}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        {subject && <code>{subject}</code>}
        <p>{consequence}</p>
        {noteLabel && (
          <label className="field">
            {noteLabel}
            <input value={note} maxLength={LIMITS.noteCharacters} onChange={(event) => setNote(event.target.value)} />
          </label>
        )}
        <Failure error={error} />
        <div className="buttons end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button type="submit" className="danger" disabled={busy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function ConfirmDialog() {
  const confirmation = useStore(asked);
  // What was asked of one project must not be done to the next.
  useEffect(() => () => asked.set(undefined), []);
  return confirmation && <Dialog {...confirmation} />;
}
