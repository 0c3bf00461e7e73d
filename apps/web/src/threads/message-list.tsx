import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { VList, type VListHandle } from 'virtua';
import { Icon } from '../ui/icon.tsx';
import { count } from '../ui/wording.ts';
import { MessageCard } from './message-card.tsx';
import { type Place, rememberPlace } from './places.ts';
import type { ThreadMessage, ThreadWindow, useThreadWindow } from './thread-window.ts';

const LOAD_AHEAD_PX = 1200;
/** How much of a message must show for it to count as noticed. */
const GLIMPSE_PX = 40;

interface Props {
  window: ThreadWindow;
  thread: Pick<ReturnType<typeof useThreadWindow>, 'id' | 'extend' | 'onScreen'>;
  subject?: string;
  /** With no id, the end. */
  opensAt: Partial<Place>;
  /** The message that the address names. */
  markedId?: number;
  /** What the search that led to that message looks for. */
  sought?: RegExp;
  /** The person's own reply, the only arrival that is scrolled to. */
  sentId?: number;
  onReply(message: ThreadMessage): void;
  onGoToEnd(): void;
}

function indexToOpenAt(items: ThreadMessage[], wantedId = Number.POSITIVE_INFINITY): number {
  const wanted = items.findIndex(({ id }) => id >= wantedId);
  return wanted < 0 ? items.length - 1 : wanted;
}

/** How far down its message the first match of the search is, in pixels. */
function depthOfMatch(section: HTMLElement | null): number | undefined {
  const card = section?.querySelector('.marked');
  const match = card?.querySelector('.markdown mark');
  return card && match ? match.getBoundingClientRect().top - card.getBoundingClientRect().top : undefined;
}

export function MessageList(props: Props) {
  const { window, thread, subject, opensAt, markedId, sought, sentId, onReply, onGoToEnd } = props;
  const { items, newer } = window;
  const section = useRef<HTMLElement>(null);
  const list = useRef<VListHandle>(null);
  const [openAt] = useState(() => indexToOpenAt(items, opensAt.id));
  const [placed, setPlaced] = useState(openAt === 0 && !opensAt.offset);
  useLayoutEffect(() => {
    list.current?.scrollToIndex(openAt, { offset: opensAt.offset });
  }, [openAt, opensAt]);

  // Not when Back has led here, to a place of the person's own.
  const seeksMatch = useRef(sought !== undefined && opensAt.offset === undefined);
  function showMatch(viewportSize: number) {
    const depth = seeksMatch.current ? depthOfMatch(section.current) : undefined;
    if (depth === undefined) return;
    seeksMatch.current = false;
    if (depth < viewportSize * 0.75) return;
    list.current?.scrollToIndex(indexToOpenAt(items, markedId), { offset: depth - viewportSize / 3 });
  }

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
  const [lowestId, setLowestId] = useState(noticedId);
  // At the thread's end only arrivals are offered. Further back, so is all that is below the screen.
  const offered = items.filter(({ id }) => id > (newer ? lowestId : noticedId)).length + (newer?.count ?? 0);

  function look() {
    if (!list.current?.viewportSize) return;
    const { scrollOffset, scrollSize, viewportSize, findItemIndex, getItemOffset } = list.current;
    const lowest = items[findItemIndex(scrollOffset + viewportSize - GLIMPSE_PX)]?.id ?? 0;
    setLowestId(lowest);
    setNoticedId((id) => Math.max(id, lowest));
    showMatch(viewportSize);
    // Until the list has reached its opening place, it is at the top only in passing.
    if (!placed && scrollOffset === 0 && scrollSize > viewportSize) return;
    setPlaced(true);
    const top = findItemIndex(scrollOffset);
    if (items[top]) rememberPlace(thread.id, { id: items[top].id, offset: scrollOffset - getItemOffset(top) });
    if (scrollOffset < LOAD_AHEAD_PX) void thread.extend('older');
    if (scrollSize - scrollOffset - viewportSize < LOAD_AHEAD_PX) void thread.extend('newer');
  }

  return (
    <section ref={section} className="messages" aria-label="Messages">
      <VList ref={list} data={items} shift={start.moved} bufferSize={600} tabIndex={0} onScroll={look} onResize={look}>
        {(message) => (
          <MessageCard
            key={message.id}
            message={message}
            threadSubject={subject}
            isMarked={message.id === markedId}
            sought={message.id === markedId ? sought : undefined}
            onScreen={thread.onScreen}
            onReply={onReply}
          />
        )}
      </VList>
      {offered > 0 && (
        <button
          type="button"
          className="primary floating at-bottom"
          onClick={newer ? onGoToEnd : () => list.current?.scrollToIndex(items.length - offered)}
        >
          <Icon name="down" /> {newer?.has_more && 'Over '}
          {count(offered, 'newer message')}
        </button>
      )}
    </section>
  );
}
