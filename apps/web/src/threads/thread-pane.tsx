import { HUMAN, SYSTEM } from '@agent-mail/protocol';
import { useMemo, useReducer, useState } from 'react';
import { useReply } from '../compose/reply.ts';
import { ReplyBox } from '../compose/reply-box.tsx';
import { api } from '../data/api.ts';
import { useProject } from '../data/project.ts';
import { useProjectQuery, useUnreadMail } from '../data/queries.ts';
import { navigate, useRoute } from '../state/navigation.ts';
import { idFrom } from '../state/routes.ts';
import { Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { Link } from '../ui/link.tsx';
import { PaneHeader } from '../ui/split-view.tsx';
import { MessageList } from './message-list.tsx';
import { rememberedPlace } from './places.ts';
import { soughtBy } from './sought.ts';
import { ThreadId } from './thread-tag.tsx';
import { useThreadWindow } from './thread-window.ts';

/** For `?m=`, in place of a message's id. */
const END = 'end';

interface Props {
  threadId: string;
  /** The oldest message to the person that is not read yet. */
  unreadId?: number;
  jumpTo(m: number | typeof END): void;
}

function OpenThread({ threadId, unreadId, jumpTo }: Props) {
  const { path } = useProject();
  const { query } = useRoute();
  const [q, m] = [query.get('q') ?? '', query.get('m')];
  const messageId = idFrom(m);
  const sought = useMemo(() => soughtBy(q), [q]);
  const [opensAt] = useState<{ id?: number; offset?: number }>(
    () => rememberedPlace(threadId) ?? { id: m === END ? undefined : (messageId ?? unreadId) },
  );
  const thread = useThreadWindow(threadId, opensAt.id);
  const window = thread.query.data;
  const items = window?.items ?? [];
  const opening = useProjectQuery(
    ['message', 'first in', threadId],
    (project_key) => api.read_thread({ project_key, thread_id: threadId, limit: 1 }),
    { enabled: window?.hasOlder === true },
  );
  const first = window?.hasOlder ? opening.data?.items[0] : items[0];
  const reply = useReply(threadId);
  const [sentId, setSentId] = useState<number>();

  // Far from the end, the messages between here and the reply are not loaded.
  const showSent = (id: number) => (window?.newer ? jumpTo(id) : setSentId(id));
  const target =
    items.find(({ id }) => id === (messageId ?? (window?.newer && opensAt.id))) ??
    items.findLast(({ from }) => from !== SYSTEM && from !== HUMAN) ??
    items.at(-1);
  const jump = (text: string, to: number | typeof END) => (
    <button type="button" className="as-link" onClick={() => jumpTo(to)}>
      {text}
    </button>
  );

  return (
    <>
      <PaneHeader
        back={path('threads', undefined, { q })}
        title={first?.subject ?? (window?.hasOlder ? '…' : threadId)}
      >
        <ThreadId id={threadId} />
        {window?.hasOlder && first && jump('Go to the start', first.id)}
        {window?.newer && jump('Go to the end', END)}
        {window && unreadId !== undefined && unreadId !== opensAt.id && jump('Go to unread', unreadId)}
      </PaneHeader>
      {!window && <Pending query={thread.query} />}
      {window && !target && (
        <Empty title="This thread has no messages">
          <Link href={path('compose', undefined, { thread: threadId })}>Write the first</Link>
        </Empty>
      )}
      {window && target && (
        <MessageList
          window={window}
          thread={thread}
          subject={first?.subject}
          opensAt={opensAt}
          markedId={messageId}
          sought={sought}
          sentId={sentId}
          onReply={reply.start}
          onGoToEnd={() => jumpTo(END)}
        />
      )}
      {window && <ReplyBox reply={reply} defaultTarget={target} onSent={showSent} />}
    </>
  );
}

/** Opens the thread anew for each place that the person goes to. */
export function ThreadPane({ threadId }: { threadId: string }) {
  const { path } = useProject();
  const { query } = useRoute();
  const unread = useUnreadMail();
  // The address alone does not tell: after scrolling away, the person may jump to where it already points.
  const [jumps, countJump] = useReducer((count) => count + 1, 0);
  function jumpTo(m: number | typeof END) {
    navigate(path('threads', threadId, { q: query.get('q') ?? '', m }));
    countJump();
  }

  if (!unread.isFetched) return <Pending query={unread} />;
  const unreadId = unread.data?.items.findLast(({ thread_id }) => thread_id === threadId)?.id;
  return <OpenThread key={`${jumps} ${query.get('m')}`} threadId={threadId} unreadId={unreadId} jumpTo={jumpTo} />;
}
