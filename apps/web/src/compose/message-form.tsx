import { Importance } from '@agent-mail/protocol';
import type { KeyboardEvent, ReactNode, Ref } from 'react';
import type { Action } from '../data/action.ts';
import { Failure } from '../ui/failure.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import type { DraftEditor } from './draft.ts';
import { Recipients } from './recipients.tsx';
import { TextBox } from './text-box.tsx';

interface Props {
  label: string;
  editor: DraftEditor;
  action: Action;
  bodyRef: Ref<HTMLTextAreaElement>;
  send(): void;
  /** More fields, between the recipients and the body. */
  children?: ReactNode;
}

/** A browser submits a form at Enter in any of its fields, which would send half a message. */
function ignoreEnterInFields(event: KeyboardEvent) {
  if (event.key === 'Enter' && event.target instanceof HTMLInputElement) event.preventDefault();
}

export function MessageForm({ label, editor, action, bodyRef, send, children }: Props) {
  const { draft, edit } = editor;
  // An answer has no recipients or settings to choose.
  const { answers } = draft;
  const hasRecipient = answers !== undefined || draft.to.length > 0;
  const isComplete = hasRecipient && draft.body_md.trim() !== '';
  function discard() {
    editor.discardWithUndo();
    action.clearError();
  }
  return (
    <form
      className="message-form"
      aria-label={label}
      onKeyDown={ignoreEnterInFields}
      onSubmit={(event) => {
        event.preventDefault();
        if (isComplete) send();
      }}
    >
      {answers ? (
        <p className="minor">
          This answers the question from {answers}.{' '}
          <button type="button" className="as-link" onClick={() => edit({ answers: undefined })}>
            Reply without answering
          </button>
        </p>
      ) : (
        <Recipients names={draft.to} onChange={(to) => edit({ to, is_readdressed: true })} />
      )}
      {children}
      <TextBox
        ref={bodyRef}
        aria-label="Message"
        placeholder="Write as human, in Markdown. Ctrl+Enter sends."
        value={draft.body_md}
        onText={(body_md) => edit({ body_md })}
      />
      <Failure error={action.error} />
      <div className="buttons">
        <WriteButton type="submit" className="primary" disabled={!isComplete || action.busy}>
          {answers ? 'Answer' : 'Send'}
        </WriteButton>
        {!hasRecipient && <span className="minor">Add a recipient first.</span>}
        {!answers && (
          <>
            <select
              aria-label="Importance"
              value={draft.importance}
              onChange={(event) => edit({ importance: Importance.parse(event.target.value) })}
            >
              {Importance.options.map((level) => (
                <option key={level} value={level}>
                  {level.replace(/^./, (letter) => letter.toUpperCase())}
                </option>
              ))}
            </select>
            <label className="check">
              <input
                type="checkbox"
                checked={draft.ack_required}
                onChange={(event) => edit({ ack_required: event.target.checked })}
              />
              Ask for acknowledgement
            </label>
          </>
        )}
        <button type="button" className="quiet last" onClick={discard}>
          Discard
        </button>
      </div>
    </form>
  );
}
