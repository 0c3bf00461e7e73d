import type { InboxMessage, Message, MessageHeader } from '@agent-mail/protocol';
import { fromNow, utcTime } from '../output/phrases.ts';
import { safeLine, safeText } from '../output/safe-text.ts';
import type { Columns } from '../output/table.ts';

export function marksOf({ importance, kind, is_default, ack_required }: MessageHeader): string[] {
  const what = is_default ? 'default answer' : kind;
  return [importance !== 'normal' && importance, what !== 'note' && what, ack_required && 'ack'].filter(
    (mark) => mark !== false,
  );
}

export const HEADER_COLUMNS: Columns<MessageHeader> = {
  ID: ({ id }) => id,
  FROM: ({ from }) => from,
  SENT: ({ created_ts }) => fromNow(created_ts),
  THREAD: ({ thread_id }) => thread_id,
};

const route = ({ from, to, cc }: MessageHeader) =>
  `${from} to ${to.join(', ') || 'nobody'}${cc.length > 0 ? `, cc ${cc.join(', ')}` : ''}`;

/** The body, with a question's options, and every line prefixed so that none can pass for a header. */
function prefixedBody({ body_md = '', options = [] }: Message | InboxMessage, prefix: string): string {
  const choices = options.length > 0 ? `\n\nOptions:\n${options.map((option) => `- ${option}`).join('\n')}` : '';
  return safeText(body_md.trimEnd() + choices)
    .split('\n')
    .map((line) => (line ? prefix + line : prefix.trimEnd()))
    .join('\n');
}

export function messageText(message: Message | InboxMessage): string {
  const facts = [`#${message.id}`, route(message), utcTime(message.created_ts), ...marksOf(message)];
  const heading = safeLine(`[${message.thread_id}] ${message.subject}`);
  return `${facts.join('  ')}\n${heading}\n\n${prefixedBody(message, '    ')}\n`;
}

const literal = (text: string) => safeLine(text).replace(/[\\`*_[\]<>#&~|]/g, '\\$&');

/** Bodies are block quotes, so that their headings and unclosed code fences stay inside their own message. */
export function transcript(threadId: string, messages: Message[]): string {
  const sections = messages.map((message) => {
    const reply = message.reply_to === null ? [] : [`reply to message ${message.reply_to}`];
    const facts = [`Message ${message.id}`, route(message), utcTime(message.created_ts), ...reply, ...marksOf(message)];
    return `## ${literal(message.subject)}\n\n${literal(facts.join(' · '))}\n\n${prefixedBody(message, '> ')}`;
  });
  return [`# Thread ${literal(threadId)}`, ...(sections.length > 0 ? sections : ['No messages.'])].join('\n\n');
}
