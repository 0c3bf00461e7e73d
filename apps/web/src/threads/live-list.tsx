import type { Page } from '@agent-mail/protocol';
import { type ReactNode, useRef, useState } from 'react';
import { VList, type VListHandle } from 'virtua';
import type { Ordering } from '../data/merge-pages.ts';
import { Icon } from '../ui/icon.tsx';
import { Link } from '../ui/link.tsx';
import { useRowKeys } from '../ui/row-keys.ts';
import { inHeldOrder, inNewOrder } from './held-order.ts';

const LOAD_AHEAD_PX = 1500;

interface Props<Item> {
  label: string;
  page: Page<Item>;
  ordering: Ordering<Item>;
  loadMore(): void;
  addressOf(item: Item): string;
  isOpen(item: Item): boolean;
  children(item: Item): ReactNode;
}

/** A newest-first list of any length. Once it is scrolled, arrivals wait behind a button and no row moves. */
export function LiveList<Item>({ label, page, ordering, loadMore, addressOf, isOpen, children }: Props<Item>) {
  const list = useRef<VListHandle>(null);
  const [held, setHeld] = useState(false);
  const [shown, setShown] = useState(() => ({ ...inNewOrder(page.items, ordering), page, held }));
  if (shown.page !== page || shown.held !== held) {
    const placed = held ? inHeldOrder(shown, page.items, ordering) : inNewOrder(page.items, ordering);
    setShown({ ...placed, page, held });
  }
  const waiting = page.items.filter((item) => ordering.rankOf(item) > shown.top).length;
  useRowKeys(list, shown.items, isOpen, addressOf);

  function loadIfNearEnd() {
    const { scrollOffset = 0, scrollSize = 0, viewportSize = 0 } = list.current ?? {};
    if (viewportSize > 0 && scrollSize - scrollOffset - viewportSize < LOAD_AHEAD_PX) loadMore();
  }

  return (
    <section className="rows" aria-label={label}>
      {waiting > 0 && (
        <button type="button" className="primary floating at-top" onClick={() => list.current?.scrollTo(0)}>
          <Icon name="up" /> {waiting} new
        </button>
      )}
      <VList
        ref={list}
        data={shown.items}
        onResize={loadIfNearEnd}
        onScroll={(offset) => {
          setHeld(offset > 0);
          loadIfNearEnd();
        }}
      >
        {(item) => (
          <Link key={ordering.idOf(item)} className="row" href={addressOf(item)} aria-current={isOpen(item)}>
            {children(item)}
          </Link>
        )}
      </VList>
    </section>
  );
}
