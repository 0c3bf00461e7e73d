import { HUMAN, type Message, type MessageWithReceipts, REDACTED } from '@agent-mail/protocol';
import { useMessage } from '../data/queries.ts';
import type { Label } from '../ui/badge.tsx';

/** What this page has sent as the answer to each question. */
export const answersSent = new Map<number, string>();

export const DEFAULT_USED: Label = ['Not answered: default used', 'warn'];

function labelOf({ id, question }: MessageWithReceipts, answer: Message | undefined): Label {
  if (question?.status === 'withdrawn') return ['Withdrawn', 'plain'];
  if (question?.status === 'defaulted') return DEFAULT_USED;
  if (!answer) return ['Closed', 'plain'];
  if (answer.from !== HUMAN) return [`Answered by ${answer.from}`, 'info'];
  const sent = answersSent.get(id);
  const isOwn = sent !== undefined && [sent, REDACTED].includes(answer.body_md);
  return isOwn ? ['You answered', 'good'] : ['Answered elsewhere', 'info'];
}

interface Ending {
  label: Label;
  answer?: Message;
  /** The answer, the default, or what the asker said as it withdrew. */
  words?: string;
}

/** How a question ended, once that is known. */
export function useEnding(questionId: number, isClosed: boolean): Ending | undefined {
  const asked = useMessage(isClosed ? questionId : undefined, 'closed');
  const answerId = asked?.question?.answer_message_id ?? undefined;
  const answer = useMessage(answerId);
  if (!asked || (answerId !== undefined && !answer)) return undefined;
  const words = answer?.is_default ? asked.question?.default_answer : answer?.body_md;
  return { label: labelOf(asked, answer), answer, words };
}
