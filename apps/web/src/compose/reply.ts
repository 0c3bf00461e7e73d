import { HUMAN, SYSTEM } from '@agent-mail/protocol';
import { useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { isOpenToHuman } from '../threads/own-mail.ts';
import type { ThreadMessage } from '../threads/thread-window.ts';
import { useDraft } from './draft.ts';

export function recipientsFor({ from, to }: ThreadMessage): string[] {
  return from === HUMAN || from === SYSTEM ? to.filter((name) => name !== HUMAN) : [from];
}

/** A thread's reply. Its recipients and its kind are fixed when it is started, and only the person changes them. */
export function useReply(threadId: string) {
  const editor = useDraft(`thread:${threadId}`);
  const body = useRef<HTMLTextAreaElement>(null);
  /** The message whose reply button was pressed while the draft was for another. */
  const [rival, setRival] = useState<ThreadMessage>();

  function writeOn(change?: () => void) {
    flushSync(() => {
      setRival(undefined);
      change?.();
    });
    body.current?.focus();
  }

  function aimAt(message: ThreadMessage) {
    // A plain reply would leave the question open and its asker waiting.
    const answers = isOpenToHuman(message) ? message.from : undefined;
    writeOn(() => editor.edit({ reply_to: message.id, to: recipientsFor(message), answers, is_readdressed: false }));
  }

  function start(message: ThreadMessage) {
    const { reply_to, body_md, is_readdressed } = editor.draft;
    if (reply_to === message.id) writeOn();
    else if (reply_to !== undefined && (body_md.trim() || is_readdressed)) setRival(message);
    else aimAt(message);
  }

  return {
    threadId,
    editor,
    body,
    rival: editor.draft.reply_to === undefined ? undefined : rival,
    start,
    aimAt,
    keepDraft: () => writeOn(),
  };
}

export type Reply = ReturnType<typeof useReply>;
