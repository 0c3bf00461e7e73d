import type { Output } from '@agent-mail/protocol';
import { useQuery } from '@tanstack/react-query';
import { useId, useRef, useState } from 'react';
import { api } from '../data/api.ts';
import { cache, keyOf } from '../data/cache.ts';
import { useProject } from '../data/project.ts';

export type ThreadMessage = Output<'read_thread'>['items'][number];

/** A stretch of a thread with no gaps, oldest first. */
export interface ThreadWindow {
  items: ThreadMessage[];
  hasOlder: boolean;
  /** How many messages follow it. Absent at the thread's end. */
  newer?: Output<'count_thread_messages'>;
  /** Set by `markOutdated`: any of the messages may have changed. */
  outdated?: boolean;
}

type Side = 'older' | 'newer';

const PAGE = 50;
const END = Number.MAX_SAFE_INTEGER;
/** A `delivered` stamp is no event, so the messages on screen are read again this often. */
const RECEIPTS_MS = 4000;

/** The part of a thread around a message, or else its end. It grows as the person scrolls and as mail comes. */
export function useThreadWindow(thread_id: string, around: number | undefined) {
  const { project_key } = useProject();
  // Each opening has a window of its own: an earlier one may have grown far from `around`.
  const queryKey = keyOf(project_key, 'thread', thread_id, useId());
  const [onScreen] = useState(() => new Set<number>());
  const known = () => cache.getQueryData<ThreadWindow>(queryKey);
  const read = (range: { after_id?: number; before_id?: number; limit?: number }) =>
    api.read_thread({ project_key, thread_id, include_receipts: true, limit: PAGE, ...range });

  const countAfter = (items: ThreadMessage[]) =>
    api
      .count_thread_messages({ project_key, thread_id, after_id: items.at(-1)?.id })
      .then((newer) => (newer.count > 0 ? newer : undefined));

  async function open(): Promise<ThreadWindow> {
    const [before, after] = await Promise.all([
      read({ before_id: around ?? END }),
      around === undefined ? undefined : read({ after_id: around - 1 }),
    ]);
    const items = [...before.items, ...(after?.items ?? [])];
    return { items, hasOlder: before.has_more, newer: after?.has_more ? await countAfter(items) : undefined };
  }

  async function readBetween(first: number, last: number): Promise<ThreadMessage[]> {
    const { items, has_more } = await read({ after_id: first - 1, before_id: last + 1, limit: 500 });
    const reached = items.at(-1);
    return has_more && reached ? [...items, ...(await readBetween(reached.id + 1, last))] : items;
  }

  async function update(before: ThreadWindow, newest: number): Promise<ThreadWindow> {
    const ids = before.outdated ? before.items.map(({ id }) => id) : [...onScreen].sort((a, b) => a - b);
    const [first = newest, last = newest] = [ids[0], ids.at(-1)];
    const [again, arrived] = await Promise.all([
      readBetween(first, last),
      before.newer ? undefined : read({ after_id: newest }),
    ]);
    const counted = arrived ? arrived.has_more && arrived.items : before.items;
    const newer = counted ? await countAfter(counted) : undefined;
    // More messages may have been loaded meanwhile, at either side.
    const now = known() ?? before;
    const kept = [...now.items.filter(({ id }) => id < first), ...again, ...now.items.filter(({ id }) => id > last)];
    const end = kept.at(-1)?.id ?? 0;
    return {
      items: [...kept, ...(arrived?.items.filter(({ id }) => id > end) ?? [])],
      hasOlder: now.hasOlder,
      newer: now.items.at(-1)?.id === newest ? newer : now.newer,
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

  async function readBeside(side: Side, edge: number | undefined) {
    const page = await read(side === 'older' ? { before_id: edge } : { after_id: edge });
    return { ...page, newer: side === 'newer' && page.has_more ? await countAfter(page.items) : undefined };
  }

  const loading = useRef(false);
  async function extend(side: Side) {
    const edgeOf = (window?: ThreadWindow) => window?.items.at(side === 'older' ? 0 : -1)?.id;
    const edge = edgeOf(known());
    if (loading.current || !known()?.[side === 'older' ? 'hasOlder' : 'newer']) return;
    loading.current = true;
    // After a failure there is still more, so the next scroll asks again.
    const page = await readBeside(side, edge).catch(() => undefined);
    loading.current = false;
    const now = known();
    if (!page || !now || edgeOf(now) !== edge) return;
    cache.setQueryData<ThreadWindow>(
      queryKey,
      side === 'older'
        ? { ...now, items: [...page.items, ...now.items], hasOlder: page.has_more }
        : { ...now, items: [...now.items, ...page.items], newer: page.newer },
    );
  }

  return { id: thread_id, query, extend, onScreen };
}
