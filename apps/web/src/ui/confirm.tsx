import { LIMITS } from '@agent-mail/protocol';
import { useState } from 'react';
import { type Action, useAction } from '../data/action.ts';
import { Dialog, showDialog } from './dialog.tsx';
import { Failure } from './failure.tsx';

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

function Confirm({ title, subject, consequence, verb, noteLabel, act, done }: Confirmation) {
  const [note, setNote] = useState('');
  const { run, busy, error } = useAction();
  return (
    <Dialog title={title} verb={verb} disabled={busy} act={() => act(run, note.trim() || undefined)} done={done}>
      {subject && <code>{subject}</code>}
      <p>{consequence}</p>
      {noteLabel && (
        <label className="field">
          {noteLabel}
          <input value={note} maxLength={LIMITS.noteCharacters} onChange={(event) => setNote(event.target.value)} />
        </label>
      )}
      <Failure error={error} />
    </Dialog>
  );
}

export const askToConfirm = (confirmation: Confirmation) => showDialog(<Confirm {...confirmation} />);
