import { HUMAN, subjectFrom } from '@agent-mail/protocol';
import { useAction } from '../data/action.ts';
import { api, hasCode } from '../data/api.ts';
import { useLastingError } from '../data/lasting-error.ts';
import { useProjectQuery, useReadOnly } from '../data/queries.ts';
import { useShortcut } from '../state/shortcut.ts';
import type { ThreadMessage } from '../threads/thread-window.ts';
import { Icon } from '../ui/icon.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { announce } from '../ui/toasts.tsx';
import { someOf } from '../ui/wording.ts';
import { MessageForm } from './message-form.tsx';
import { type Reply, recipientsFor } from './reply.ts';
import { OpenQuestionNotices, RivalNotice } from './reply-notices.tsx';

interface Props {
  reply: Reply;
  /** What the bar replies to. A thread with no messages has none, and may still have a draft. */
  defaultTarget?: ThreadMessage;
  onSent(messageId: number): void;
}

function ReplyForm({ reply, message_id, onSent }: Pick<Props, 'reply' | 'onSent'> & { message_id: number }) {
  const { threadId: thread_id, editor, body } = reply;
  const { to, body_md, importance, ack_required, answers, key } = editor.draft;
  const action = useAction();
  const original = useProjectQuery(['message', message_id], (project_key) =>
    api.read_message({ project_key, message_id }),
  );
  const isPruned = hasCode(useLastingError(original), 'message_not_found');

  function deliver() {
    if (answers)
      return action.run('answer_question', { sender_name: HUMAN, question_id: message_id, answer: body_md }, key);
    const note = { sender_name: HUMAN, to, body_md, importance, ack_required };
    return isPruned
      ? action.run('send_message', { ...note, thread_id }, key)
      : action.run('reply_message', { ...note, message_id }, key);
  }

  async function send() {
    const sent = await deliver();
    if (!sent) return;
    editor.discardSent();
    announce('Sent.', 'warnings' in sent ? sent.warnings : []);
    onSent(sent.id);
  }

  return (
    <div className="reply-box">
      <RivalNotice reply={reply} />
      <p className="minor one-line replied-to">
        {isPruned ? (
          'The message that this replies to has been pruned. This goes to its thread.'
        ) : (
          <>
            Replying to {original.data?.from ?? '…'}: <bdi>{subjectFrom(original.data?.body_md ?? '')}</bdi>
          </>
        )}
      </p>
      <MessageForm label="Reply" editor={editor} action={action} bodyRef={body} send={send}>
        <OpenQuestionNotices reply={reply} />
      </MessageForm>
    </div>
  );
}

export function ReplyBox({ reply, defaultTarget, onSent }: Props) {
  const { reply_to } = reply.editor.draft;
  const isReadOnly = useReadOnly();
  useShortcut('r', () => {
    if (reply_to !== undefined) reply.keepDraft();
    else if (defaultTarget && !isReadOnly) reply.start(defaultTarget);
  });

  if (reply_to !== undefined) return <ReplyForm key={reply_to} reply={reply} message_id={reply_to} onSent={onSent} />;
  if (!defaultTarget) return null;
  const names = someOf(recipientsFor(defaultTarget), 2);
  return (
    <div className="reply-box">
      <WriteButton className="start-reply" onClick={() => reply.start(defaultTarget)}>
        <Icon name="reply" />
        <span className="one-line grow">{names ? `Reply to ${names}` : 'Reply'}</span>
        <span aria-hidden="true" className="key-hint">
          <kbd>r</kbd>
        </span>
      </WriteButton>
    </div>
  );
}
