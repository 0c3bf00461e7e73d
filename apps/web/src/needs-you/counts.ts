import { countNeedsYou } from '@agent-mail/protocol';
import { useProject } from '../data/project.ts';
import { useProjects, useStatus, useUnreadMail } from '../data/queries.ts';

/** How many things need the person in the open project, which is live, and in the others, which are polled. */
export function useNeedsYouCounts(): { here: number; elsewhere: number; hasMore: boolean } {
  const { project_key } = useProject();
  const attention = useStatus().data?.attention ?? [];
  const unread = useUnreadMail().data;
  const others = useProjects().data?.filter(({ slug }) => slug !== project_key) ?? [];
  return {
    here: countNeedsYou(attention, unread?.items ?? []),
    elsewhere: others.reduce((sum, { needs_you = 0 }) => sum + needs_you, 0),
    hasMore: unread?.has_more === true,
  };
}

export const countText = (count: number, hasMore: boolean) => (count === 0 ? '' : `${count}${hasMore ? '+' : ''}`);
