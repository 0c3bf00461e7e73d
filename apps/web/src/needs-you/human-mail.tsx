import { HUMAN, type InboxMessage } from '@agent-mail/protocol';
import { useAction } from '../data/action.ts';
import { api } from '../data/api.ts';
import { keyOf } from '../data/cache.ts';
import { BY_ID } from '../data/merge-pages.ts';
import { useNewestFirst } from '../data/newest-first.ts';
import { useProject } from '../data/project.ts';
import { useUnreadMail } from '../data/queries.ts';
import { ImportanceBadge } from '../ui/badge.tsx';
import { Failure, Pending } from '../ui/failure.tsx';
import { Link } from '../ui/link.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { SubjectLine } from '../ui/subject-line.tsx';
import { useIsClosedQuestion } from './closed-questions.ts';

function MailRow({ message, isUnread }: { message: InboxMessage; isUnread: boolean }) {
  const { path } = useProject();
  return (
    <Link className="row" href={path('threads', message.thread_id, { m: message.id })}>
      <SubjectLine subject={message.subject} ts={message.created_ts} isUnread={isUnread} />
      <span className="row-line minor">
        <span className="one-line grow">{message.from}</span>
        <ImportanceBadge importance={message.importance} />
      </span>
    </Link>
  );
}

export function HumanMail() {
  const { project_key } = useProject();
  const { query, loadMore } = useNewestFirst<InboxMessage>(
    keyOf(project_key, 'human-mail', 'all'),
    (range) => api.fetch_inbox({ project_key, agent_name: HUMAN, include_bodies: false, ...range }),
    BY_ID,
  );
  const unread = useUnreadMail().data;
  const message_ids = unread?.items.map(({ id }) => id) ?? [];
  const unreadIds = new Set(message_ids);
  // The stamps of older pages are not refreshed, so the unread list decides wherever it reaches.
  const isUnread = ({ id, read_ts }: InboxMessage) => (unread?.has_more === false ? unreadIds.has(id) : !read_ts);
  const isClosedQuestion = useIsClosedQuestion();
  const { run, busy, error } = useAction();

  return (
    <section aria-labelledby="human-mail">
      <header className="section-header">
        <h2 id="human-mail">Mail to you</h2>
        {unread?.items.some((message) => !isClosedQuestion(message)) && (
          <WriteButton
            className="as-link"
            disabled={busy}
            onClick={() => run('update_receipts', { agent_name: HUMAN, message_ids, state: 'read' })}
          >
            Mark {unread?.has_more ? message_ids.length : 'all'} as read
          </WriteButton>
        )}
      </header>
      <Failure error={error} />
      <div className="card flush">
        {!query.data && <Pending query={query} />}
        {query.data?.items.length === 0 && (
          <p className="nothing">
            None yet. Agents write to you with <code>send_message</code> to <code>human</code>.
          </p>
        )}
        {query.data?.items.map((message) => (
          <MailRow key={message.id} message={message} isUnread={isUnread(message) && !isClosedQuestion(message)} />
        ))}
      </div>
      {query.data?.has_more && (
        <button type="button" className="show-rest" onClick={loadMore}>
          Show older mail
        </button>
      )}
    </section>
  );
}
