import type { Page } from '@agent-mail/protocol';
import { type QueryKey, useQuery } from '@tanstack/react-query';
import { useRef } from 'react';
import { cache } from './cache.ts';
import { type Ordering, withHead, withTail } from './merge-pages.ts';

const FIRST_PAGE = 50;
const LATER_PAGE = 200;
const MOST_PAGES = 25;

/** `outdated` asks the next refresh to read every loaded item again, and not only the new ones. */
type List<Item> = Page<Item> & { outdated?: boolean };

export function markOutdated(queryKey: QueryKey): void {
  cache.setQueriesData<List<unknown>>({ queryKey }, (list) => list && { ...list, outdated: true });
}

/** A list that grows at the top. A refresh reads only what is new, however far the person has paged. */
export function useNewestFirst<Item>(
  queryKey: QueryKey,
  fetchPage: (range: { limit: number; before_id?: number }) => Promise<Page<Item>>,
  ordering: Ordering<Item>,
) {
  const known = () => cache.getQueryData<List<Item>>(queryKey);
  const fetchBelow = (last: Item) => fetchPage({ limit: LATER_PAGE, before_id: ordering.rankOf(last) });

  async function refresh(): Promise<List<Item>> {
    const before = known();
    const goal = before?.items.at(before.outdated ? -1 : 0);
    let head = await fetchPage({ limit: FIRST_PAGE });
    for (let pages = 0; pages < MOST_PAGES; pages += 1) {
      const last = head.items.at(-1);
      if (!head.has_more || !goal || !last || ordering.rankOf(last) <= ordering.rankOf(goal)) break;
      head = withTail(head, await fetchBelow(last), ordering);
    }
    const now = known();
    if (!now || before?.outdated) return head;
    return { ...withHead(now, head, ordering), outdated: now.outdated };
  }

  const query = useQuery({ queryKey, queryFn: refresh, gcTime: 0, structuralSharing: false });

  const loading = useRef(false);
  async function loadMore() {
    const last = known()?.items.at(-1);
    if (loading.current || !last || !known()?.has_more) return;
    loading.current = true;
    // After a failure the list still has more, so the next scroll or click asks again.
    const tail = await fetchBelow(last).catch(() => undefined);
    loading.current = false;
    const now = known();
    if (tail && now && now.items.at(-1) === last)
      cache.setQueryData(queryKey, { ...now, ...withTail(now, tail, ordering) });
  }

  return { query, loadMore };
}
