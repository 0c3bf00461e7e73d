import { HUMAN } from '@agent-mail/protocol';
import { type RefObject, useEffect } from 'react';
import { api } from '../data/api.ts';
import { useProject } from '../data/project.ts';
import { useReadOnly } from '../data/queries.ts';
import type { ThreadMessage } from './thread-window.ts';

export const humanReceiptOf = ({ receipts }: ThreadMessage) => receipts?.find(({ agent_name }) => agent_name === HUMAN);

const isUnreadByHuman = (message: ThreadMessage) => humanReceiptOf(message)?.read_ts === null;

export const isOpenToHuman = ({ question, to }: ThreadMessage) => question?.status === 'open' && to.includes(HUMAN);

/** Marks the person's own copy as read once it has been in view, in a tab that is showing. */
export function useMarkRead(message: ThreadMessage, element: RefObject<HTMLElement | null>): void {
  const { project_key } = useProject();
  const { id } = message;
  const isDue = !useReadOnly() && isUnreadByHuman(message);
  useEffect(() => {
    if (!isDue || !element.current) return;
    let inView = false;
    function markIfSeen() {
      if (!inView || document.hidden) return;
      stop();
      // If this fails the mail stays unread, and is marked when it is next shown.
      api.update_receipts({ project_key, agent_name: HUMAN, message_ids: [id], state: 'read' }).catch(() => {});
    }
    const observer = new IntersectionObserver((entries) => {
      inView = entries.at(-1)?.isIntersecting ?? false;
      markIfSeen();
    });
    function stop() {
      observer.disconnect();
      document.removeEventListener('visibilitychange', markIfSeen);
    }
    observer.observe(element.current);
    document.addEventListener('visibilitychange', markIfSeen);
    return stop;
  }, [project_key, id, isDue, element]);
}
