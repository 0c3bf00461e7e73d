import { HUMAN, LIMITS } from '@agent-mail/protocol';
import { useEffect, useEffectEvent, useRef } from 'react';
import { useAction } from '../data/action.ts';
import { useProject } from '../data/project.ts';
import { navigate, useRoute } from '../state/navigation.ts';
import { announce } from '../ui/toasts.tsx';
import { useDraft } from './draft.ts';
import { MessageForm } from './message-form.tsx';

export function ComposeView() {
  const { path } = useProject();
  const { query } = useRoute();
  const [recipient, thread] = [query.get('to'), query.get('thread')];
  // A draft for each way in, so that "Message" on one agent never readdresses what was written to another.
  const place = `new:${recipient ?? ''}:${thread ?? ''}`;
  const editor = useDraft(place);
  const { draft, edit } = editor;
  const action = useAction();
  const body = useRef<HTMLTextAreaElement>(null);

  const begin = useEffectEvent((_place: string) => {
    if (!draft.body_md && !draft.subject) edit({ to: [recipient ?? 'all'], thread_id: thread ?? '' });
    body.current?.focus();
  });
  useEffect(() => begin(place), [place]);

  async function send() {
    const { to, body_md, importance, ack_required, subject, thread_id } = draft;
    const optional = { subject: subject.trim() || undefined, thread_id: thread_id.trim() || undefined };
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
      </MessageForm>
    </div>
  );
}
