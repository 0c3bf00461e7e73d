import type { InboxMessage } from '@agent-mail/protocol';
import { useStatus } from '../data/queries.ts';

/** A question that has closed needs nobody, so it is not shown as unread, whatever its stamp says. */
export function useIsClosedQuestion(): (message: InboxMessage) => boolean {
  const open = new Set(useStatus().data?.attention.map(({ question_id }) => question_id));
  return ({ id, kind }) => kind === 'question' && !open.has(id);
}
