import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { VList, type VListHandle } from 'virtua';
import { Icon } from '../ui/icon.tsx';
import { count } from '../ui/wording.ts';
import { MessageCard } from './message-card.tsx';
import { isUnreadByHuman } from './own-mail.ts';
import type { ThreadMessage, ThreadWindow, useThreadWindow } from './thread-window.ts';

const LOAD_AHEAD_PX = 1200;
/** How much of a message must show for it to count as noticed. */
const GLIMPSE_PX = 40;

interface Props {
  window: ThreadWindow;
  thread: Pick<ReturnType<typeof useThreadWindow>, 'extend' | 'onScreen'>;
  subject?: string;
  /** The message that the address names. */
  markedId?: number;
  /** The person's own reply, the only arrival that is scrolled to. */
  sentId?: number;
  onReply(message: ThreadMessage): void;
}

function indexToOpenAt(items: ThreadMessage[], markedId: number | undefined): number {
  const wanted = items.findIndex((message) => (markedId ? message.id >= markedId : isUnreadByHuman(message)));
  return wanted < 0 ? items.length - 1 : wanted;
}

export function MessageList({ window: { items }, thread, subject, markedId, sentId, onReply }: Props) {
  const list = useRef<VListHandle>(null);
  const [openAt] = useState(() => indexToOpenAt(items, markedId));
  const [placed, setPlaced] = useState(openAt === 0);
  useLayoutEffect(() => {
    list.current?.scrollToIndex(openAt);
  }, [openAt]);

  const sentIndex = items.findIndex(({ id }) => id === sentId);
  const hasSent = sentIndex >= 0 && sentId;
  // biome-ignore lint/correctness/useExhaustiveDependencies: once for each reply, wherever older pages push it
  useEffect(() => {
    if (hasSent) list.current?.scrollToIndex(sentIndex);
  }, [hasSent]);

  // The list must be told when it grew or shrank at its start, to keep the same text in view.
  const [start, setStart] = useState({ items, moved: false });
  if (start.items !== items) setStart({ items, moved: start.items[0]?.id !== items[0]?.id });

  const [noticedId, setNoticedId] = useState(items.at(-1)?.id ?? 0);
  const firstUnnoticed = items.findIndex(({ id }) => id > noticedId);

  function look() {
    if (!list.current?.viewportSize) return;
    const { scrollOffset, scrollSize, viewportSize, findItemIndex } = list.current;
    const lowest = items[findItemIndex(scrollOffset + viewportSize - GLIMPSE_PX)];
    setNoticedId((id) => Math.max(id, lowest?.id ?? 0));
    // Until the list has reached its opening place, it is at the top only in passing.
    if (!placed && scrollOffset === 0 && scrollSize > viewportSize) return;
    setPlaced(true);
    if (scrollOffset < LOAD_AHEAD_PX) void thread.extend('older');
    if (scrollSize - scrollOffset - viewportSize < LOAD_AHEAD_PX) void thread.extend('newer');
  }

  return (
    <section className="messages" aria-label="Messages">
      <VList ref={list} data={items} shift={start.moved} bufferSize={600} tabIndex={0} onScroll={look} onResize={look}>
        {(message) => (
          <MessageCard
            key={message.id}
            message={message}
            threadSubject={subject}
            isMarked={message.id === markedId}
            onScreen={thread.onScreen}
            onReply={onReply}
          />
        )}
      </VList>
      {firstUnnoticed >= 0 && (
        <button
          type="button"
          className="primary floating at-bottom"
          onClick={() => list.current?.scrollToIndex(firstUnnoticed)}
        >
          <Icon name="down" /> {count(items.length - firstUnnoticed, 'newer message')}
        </button>
      )}
    </section>
  );
}
