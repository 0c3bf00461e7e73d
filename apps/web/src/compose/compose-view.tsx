import { HUMAN, LIMITS } from '@agent-mail/protocol';
import { useEffect, useRef } from 'react';
import { useAction } from '../data/action.ts';
import { useProject } from '../data/project.ts';
import { navigate, useRoute } from '../state/navigation.ts';
import { announce } from '../ui/toasts.tsx';
import { useDraft } from './draft.ts';
import { MessageForm } from './message-form.tsx';
import { useSimilarThread } from './similar-thread.ts';

function NewMessage({ place, recipient, thread }: { place: string; recipient: string; thread: string }) {
  const { path } = useProject();
  const editor = useDraft(place, { to: recipient ? [recipient] : [], thread_id: thread });
  const { draft, edit } = editor;
  const action = useAction();
  const body = useRef<HTMLTextAreaElement>(null);
  const threadId = draft.thread_id.trim();
  const similar = useSimilarThread(threadId);
  const similarId = similar.data;
  useEffect(() => {
    body.current?.focus();
  }, []);

  async function send() {
    // The person has been quicker than the lookup, and has not seen its offer yet.
    if (threadId && !similar.isFetched && (await similar.refetch()).data) return;
    const { to, body_md, importance, ack_required, subject } = draft;
    const optional = { subject: subject.trim() || undefined, thread_id: threadId || undefined };
    const sent = await action.run(
      'send_message',
      {
        sender_name: HUMAN,
        to,
        body_md,
        importance,
        ack_required,
        ...optional,
      },
      draft.key,
    );
    if (!sent) return;
    editor.discardSent();
    announce('Sent.', sent.warnings);
    navigate(path('threads', sent.thread_id));
  }

  return (
    <div className="page compose">
      <header className="page-header">
        <h1>New message</h1>
      </header>
      <MessageForm label="New message" editor={editor} action={action} bodyRef={body} send={send}>
        <div className="field-pair">
          <label className="field">
            Subject
            <input
              value={draft.subject}
              maxLength={LIMITS.subjectCharacters}
              placeholder="The first line, if left empty"
              onChange={(event) => edit({ subject: event.target.value })}
            />
          </label>
          <label className="field">
            Thread
            <input
              value={draft.thread_id}
              maxLength={LIMITS.idCharacters}
              placeholder="A new one, if left empty"
              onChange={(event) => edit({ thread_id: event.target.value })}
            />
          </label>
        </div>
        {recipient && draft.to.length > 0 && !draft.to.includes(recipient) && (
          <p className="caution">You have taken {recipient} off this draft.</p>
        )}
        {similarId && (
          <div className="caution" role="alert">
            <p>
              This would start a new thread, though <code>{similarId}</code> exists.
            </p>
            <button type="button" onClick={() => edit({ thread_id: similarId })}>
              Use that thread
            </button>
          </div>
        )}
      </MessageForm>
    </div>
  );
}

export function ComposeView() {
  const { query } = useRoute();
  const [recipient, thread] = [query.get('to') ?? '', query.get('thread') ?? ''];
  // A draft for each way in, so that "Message" on one agent never readdresses what was written to another.
  const place = `new:${recipient}:${thread}`;
  return <NewMessage key={place} place={place} recipient={recipient} thread={thread} />;
}
