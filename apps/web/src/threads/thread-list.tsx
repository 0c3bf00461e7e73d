import { HUMAN, type Thread } from '@agent-mail/protocol';
import { api } from '../data/api.ts';
import { keyOf } from '../data/cache.ts';
import type { Ordering } from '../data/merge-pages.ts';
import { useNewestFirst } from '../data/newest-first.ts';
import { useProject } from '../data/project.ts';
import { useStatus, useUnreadMail } from '../data/queries.ts';
import { useIsClosedQuestion } from '../needs-you/closed-questions.ts';
import { useRoute } from '../state/navigation.ts';
import { Badge } from '../ui/badge.tsx';
import { Empty, ProjectCommand } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { SubjectLine } from '../ui/subject-line.tsx';
import { count } from '../ui/wording.ts';
import { LiveList } from './live-list.tsx';
import { ThreadTag } from './thread-tag.tsx';

const BY_LAST_MESSAGE: Ordering<Thread> = { rankOf: (row) => row.last_message_id, idOf: (row) => row.thread_id };

function ThreadRow({ thread, isUnread, asks }: { thread: Thread; isUnread: boolean; asks: boolean }) {
  return (
    <>
      <SubjectLine subject={thread.subject} ts={thread.last_ts} isUnread={isUnread} />
      <span className="row-line minor">
        {asks && <Badge label={['Asks you', 'warn']} />}
        <span className="one-line grow">{thread.participants.slice(0, 12).join(', ')}</span>
        <ThreadTag id={thread.thread_id} />
        <span title={count(thread.message_count, 'message')}>{thread.message_count}</span>
      </span>
    </>
  );
}

export function ThreadList() {
  const { project_key, path } = useProject();
  const { item: open } = useRoute();
  const { query, loadMore } = useNewestFirst(
    keyOf(project_key, 'threads'),
    (range) => api.list_threads({ project_key, ...range }),
    BY_LAST_MESSAGE,
  );
  const isClosedQuestion = useIsClosedQuestion();
  const unread = new Set(useUnreadMail().data?.items.flatMap((mail) => (isClosedQuestion(mail) ? [] : mail.thread_id)));
  const asking = new Set(
    useStatus().data?.attention.flatMap((item) => (item.to?.includes(HUMAN) ? item.thread_id : [])),
  );

  if (!query.data) return <Pending query={query} />;
  if (query.data.items.length === 0) {
    return (
      <Empty title="No mail yet">
        <p>All that the agents send shows here as it is sent. To start a thread from a terminal:</p>
        <ProjectCommand words={['send', 'all', 'Hello, team']} />
      </Empty>
    );
  }
  return (
    <LiveList
      label="Threads"
      page={query.data}
      ordering={BY_LAST_MESSAGE}
      loadMore={loadMore}
      addressOf={({ thread_id }) => path('threads', thread_id)}
      isOpen={({ thread_id }) => thread_id === open}
    >
      {(thread) => (
        <ThreadRow thread={thread} isUnread={unread.has(thread.thread_id)} asks={asking.has(thread.thread_id)} />
      )}
    </LiveList>
  );
}
