import { HUMAN, SYSTEM } from '@agent-mail/protocol';
import { useRef } from 'react';
import { flushSync } from 'react-dom';
import { useAction } from '../data/action.ts';
import { useShortcut } from '../state/shortcut.ts';
import { isOpenToHuman } from '../threads/own-mail.ts';
import type { ThreadMessage } from '../threads/thread-window.ts';
import { Icon } from '../ui/icon.tsx';
import { announce } from '../ui/toasts.tsx';
import { someOf } from '../ui/wording.ts';
import { useDraft } from './draft.ts';
import { MessageForm } from './message-form.tsx';

function recipientsFor({ from, to }: ThreadMessage): string[] {
  return from === HUMAN || from === SYSTEM ? to.filter((name) => name !== HUMAN) : [from];
}

/** A thread's reply. Its recipients and its kind are fixed when it is started, so that arriving mail cannot change them. */
export function useReply(threadId: string) {
  const editor = useDraft(`thread:${threadId}`);
  const body = useRef<HTMLTextAreaElement>(null);
  function start(message: ThreadMessage) {
    // A plain reply would leave the question open and its asker waiting.
    const answers = isOpenToHuman(message) ? message.from : undefined;
    flushSync(() => editor.edit({ reply_to: message.id, to: recipientsFor(message), answers }));
    body.current?.focus();
  }
  return { editor, body, start };
}

interface Props {
  reply: ReturnType<typeof useReply>;
  defaultTarget: ThreadMessage;
  onSent(messageId: number): void;
}

export function ReplyBox({ reply: { editor, body, start }, defaultTarget, onSent }: Props) {
  const action = useAction();
  const { reply_to, to, body_md, importance, ack_required, answers, key } = editor.draft;
  useShortcut('r', () => (reply_to === undefined ? start(defaultTarget) : body.current?.focus()));

  if (reply_to === undefined) {
    const names = someOf(recipientsFor(defaultTarget), 2);
    return (
      <div className="reply-box">
        <button type="button" className="start-reply" onClick={() => start(defaultTarget)}>
          <Icon name="reply" />
          <span className="one-line grow">{names ? `Reply to ${names}` : 'Reply'}</span>
          <span aria-hidden="true" className="key-hint">
            <kbd>r</kbd>
          </span>
        </button>
      </div>
    );
  }

  const send = async () => {
    const sender_name = HUMAN;
    const sent = await (answers
      ? action.run('answer_question', { sender_name, question_id: reply_to, answer: body_md }, key)
      : action.run('reply_message', { sender_name, message_id: reply_to, to, body_md, importance, ack_required }, key));
    if (!sent) return;
    editor.discardSent();
    announce('Sent.', 'warnings' in sent ? sent.warnings : []);
    onSent(sent.id);
  };

  return (
    <div className="reply-box">
      <MessageForm label="Reply" editor={editor} action={action} bodyRef={body} send={send} />
    </div>
  );
}
