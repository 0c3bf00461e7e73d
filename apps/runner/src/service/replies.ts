import type { Client } from '@agent-mail/client';
import { isHuman, LIMITS, shorten } from '@agent-mail/protocol';
import type { StoredReply } from '../state/replies.ts';
import type { Worker } from '../state/worker.ts';

/** No UTF-16 unit takes more than three bytes, so this leaves room in a body for a line before it. */
export const QUOTED_CHARACTERS = LIMITS.bodyBytes / 4;

/** The name under which the runner's caller speaks. It is never the person's. */
export function callerOf({ record: { supervisor } }: Worker): string | null {
  return supervisor && !isHuman(supervisor) ? supervisor : null;
}

/**
 * Only an addressee may answer. Where the caller is none, the worker withdraws the question and quotes the reply, so
 * that the service still lets exactly one answer win and credits nobody with another's words.
 */
export function wordReply(worker: Worker, addressees: string[], message: string): StoredReply {
  const caller = callerOf(worker);
  if (caller && addressees.includes(caller)) return { message, sender_name: caller, answer: message };
  const quoted = shorten(message, QUOTED_CHARACTERS);
  const answer = `${caller ?? 'The agent that started this worker'} answered through the runner:\n\n${quoted}`;
  return { message, sender_name: worker.id, answer };
}

/** Safe to repeat: the service accepts the same answer again. */
export function sendReply(client: Client, worker: Worker, question_id: number, { sender_name, answer }: StoredReply) {
  return client.answer_question({ project_key: worker.record.project_key, question_id, sender_name, answer });
}
