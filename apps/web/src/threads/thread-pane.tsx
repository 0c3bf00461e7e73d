import { HUMAN, SYSTEM } from '@agent-mail/protocol';
import { useState } from 'react';
import { ReplyBox, useReply } from '../compose/reply-box.tsx';
import { api } from '../data/api.ts';
import { useProject } from '../data/project.ts';
import { useProjectQuery } from '../data/queries.ts';
import { navigate, useRoute } from '../state/navigation.ts';
import { Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { Link } from '../ui/link.tsx';
import { PaneHeader } from '../ui/split-view.tsx';
import { MessageList } from './message-list.tsx';
import { useThreadWindow } from './thread-window.ts';

export function ThreadPane({ threadId, messageId }: { threadId: string; messageId?: number }) {
  const { path } = useProject();
  const q = useRoute().query.get('q') ?? '';
  const thread = useThreadWindow(threadId, messageId);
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

  const at = (m?: number) => path('threads', threadId, { q, m });
  // Far from the end, the messages between here and the reply are not loaded.
  const showSent = (id: number) => (window?.hasNewer ? navigate(at(id)) : setSentId(id));
  const target =
    items.find(({ id }) => id === messageId) ??
    items.findLast(({ from }) => from !== SYSTEM && from !== HUMAN) ??
    items.at(-1);

  return (
    <>
      <PaneHeader
        back={path('threads', undefined, { q })}
        title={first?.subject ?? (window?.hasOlder ? '…' : threadId)}
      >
        <span className="thread-id one-line">{threadId}</span>
        {window?.hasOlder && first && <Link href={at(first.id)}>Go to the start</Link>}
        {window?.hasNewer && (
          <button type="button" className="as-link" onClick={messageId ? () => navigate(at()) : thread.reopen}>
            Go to the end
          </button>
        )}
      </PaneHeader>
      {!window && <Pending query={thread.query} />}
      {window && !target && (
        <Empty title="This thread has no messages">
          <Link href={path('compose', undefined, { thread: threadId })}>Write the first</Link>
        </Empty>
      )}
      {window && target && (
        <>
          <MessageList
            window={window}
            thread={thread}
            subject={first?.subject}
            markedId={messageId}
            sentId={sentId}
            onReply={reply.start}
          />
          <ReplyBox reply={reply} defaultTarget={target} onSent={showSent} />
        </>
      )}
    </>
  );
}
