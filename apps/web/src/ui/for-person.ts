/**
 * The server words its refusals and warnings for agents: the cause, then a next step that names tools and fields.
 * The person gets the same cause, and a next step that can be taken in the inbox.
 */
import type { ErrorCode } from '@agent-mail/protocol';

const LOOK_AGAIN = 'Look at how it stands now before you try again.';

const NEXT_STEPS: Partial<Record<ErrorCode, string>> = {
  project_not_found: 'Check the address, or open another project.',
  agent_not_found: 'Choose an agent from the list.',
  message_not_found: 'Old mail may have been pruned.',
  task_not_found: 'It may have been pruned.',
  reservation_not_found: 'There is nothing left to revoke.',
  already_answered: 'To add to it, reply in its thread without answering.',
  already_finished: LOOK_AGAIN,
  claim_conflict: LOOK_AGAIN,
  lease_expired: LOOK_AGAIN,
};

/** Here the cause too means nothing to a person. */
const REWORDED: Partial<Record<ErrorCode, string>> = {
  unauthorized: 'The server does not accept your token. Sign in again.',
  idempotency_mismatch: 'An earlier try has arrived already. Check the thread, and change the text to send it again.',
};

const FIELD_NAMES: Record<string, string> = {
  body_md: 'The message',
  answer: 'The answer',
  subject: 'The subject',
  thread_id: 'The thread’s name',
  note: 'The note',
  description: 'The description',
  max_attempts: 'The number of attempts',
  reason: 'The reason',
  query: 'The search',
  path: 'The path',
  paths: 'The path',
  depends_on: 'The list of dependencies',
};

const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const SENTENCE = new RegExp(String.raw`(?:${QUOTED.source}|[^.]|\.(?!\s|$))+\.?`, 'g');
const FOR_PROGRAMS = /[a-z]_[a-z]|\/v1\//i;

export function forPerson(text: string, code?: ErrorCode): string {
  const [first = '', ...rest] = (text.match(SENTENCE) ?? []).map((sentence) => sentence.trim());
  const cause = first
    .replace(/^([a-z_]+)(?:\[\d+\])?(?= )/, (whole, field) => FIELD_NAMES[field] ?? whole)
    .replace(/[,;] [a-z]+_[a-z]+ does\.$/, '.');
  const nextSteps = (code && NEXT_STEPS[code]) ?? rest.filter((step) => !FOR_PROGRAMS.test(step.replace(QUOTED, '')));
  return (code && REWORDED[code]) ?? [cause, nextSteps].flat().join(' ');
}
