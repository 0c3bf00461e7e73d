import type { Output } from '@agent-mail/protocol';
import { useQuery } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { api } from '../data/api.ts';
import { cache, keyOf } from '../data/cache.ts';
import { useProject } from '../data/project.ts';

export type ThreadMessage = Output<'read_thread'>['items'][number];

/** A stretch of a thread with no gaps, oldest first. */
export interface ThreadWindow {
  items: ThreadMessage[];
  hasOlder: boolean;
  hasNewer: boolean;
  /** Set by `markOutdated`: any of the messages may have changed. */
  outdated?: boolean;
}

const PAGE = 50;
const END = Number.MAX_SAFE_INTEGER;
/** A `delivered` stamp is no event, so the messages on screen are read again this often. */
const RECEIPTS_MS = 4000;

/** The part of a thread around a message, or else its end. It grows as the person scrolls and as mail comes. */
export function useThreadWindow(thread_id: string, around: number | undefined) {
  const { project_key } = useProject();
  const queryKey = keyOf(project_key, 'thread', thread_id, around);
  const [onScreen] = useState(() => new Set<number>());
  const known = () => cache.getQueryData<ThreadWindow>(queryKey);
  const read = (range: { after_id?: number; before_id?: number; limit?: number }) =>
    api.read_thread({ project_key, thread_id, include_receipts: true, limit: PAGE, ...range });

  async function open(): Promise<ThreadWindow> {
    const [before, after] = await Promise.all([
      read({ before_id: around ?? END }),
      around === undefined ? undefined : read({ after_id: around - 1 }),
    ]);
    const items = [...before.items, ...(after?.items ?? [])];
    return { items, hasOlder: before.has_more, hasNewer: after?.has_more ?? false };
  }

  async function readBetween(first: number, last: number): Promise<ThreadMessage[]> {
    const { items, has_more } = await read({ after_id: first - 1, before_id: last + 1, limit: 500 });
    const reached = items.at(-1);
    return has_more && reached ? [...items, ...(await readBetween(reached.id + 1, last))] : items;
  }

  async function update(before: ThreadWindow, newest: number): Promise<ThreadWindow> {
    const ids = before.outdated ? before.items.map(({ id }) => id) : [...onScreen].sort((a, b) => a - b);
    const [first = newest, last = newest] = [ids[0], ids.at(-1)];
    const [again, newer] = await Promise.all([
      readBetween(first, last),
      before.hasNewer ? undefined : read({ after_id: newest }),
    ]);
    // Older messages may have been loaded meanwhile.
    const now = known() ?? before;
    const kept = [...now.items.filter(({ id }) => id < first), ...again, ...now.items.filter(({ id }) => id > last)];
    const end = kept.at(-1)?.id ?? 0;
    return {
      items: [...kept, ...(newer?.items.filter(({ id }) => id > end) ?? [])],
      hasOlder: now.hasOlder,
      hasNewer: newer?.has_more ?? now.hasNewer,
      outdated: now.outdated && !before.outdated,
    };
  }

  const query = useQuery({
    queryKey,
    queryFn() {
      const before = known();
      const newest = before?.items.at(-1);
      return before && newest ? update(before, newest.id) : open();
    },
    gcTime: 0,
    structuralSharing: false,
    refetchInterval: RECEIPTS_MS,
  });

  const loading = useRef(false);
  async function extend(side: 'older' | 'newer') {
    const edgeOf = (window?: ThreadWindow) => window?.items.at(side === 'older' ? 0 : -1)?.id;
    const edge = edgeOf(known());
    if (loading.current || !known()?.[side === 'older' ? 'hasOlder' : 'hasNewer']) return;
    loading.current = true;
    // After a failure there is still more, so the next scroll asks again.
    const page = await read(side === 'older' ? { before_id: edge } : { after_id: edge }).catch(() => undefined);
    loading.current = false;
    const now = known();
    if (!page || !now || edgeOf(now) !== edge) return;
    cache.setQueryData<ThreadWindow>(
      queryKey,
      side === 'older'
        ? { ...now, items: [...page.items, ...now.items], hasOlder: page.has_more }
        : { ...now, items: [...now.items, ...page.items], hasNewer: page.has_more },
    );
  }

  return { query, extend, onScreen, reopen: () => cache.resetQueries({ queryKey, exact: true }) };
}
