import { HUMAN, subjectFrom } from '@agent-mail/protocol';
import { useEffect, useRef, useState } from 'react';
import { useAction } from '../data/action.ts';
import { useProject } from '../data/project.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { DEFAULT_USED } from '../needs-you/ending.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Badge, ImportanceBadge, type Label } from '../ui/badge.tsx';
import { Failure } from '../ui/failure.tsx';
import { Icon } from '../ui/icon.tsx';
import { Link } from '../ui/link.tsx';
import { Marked } from '../ui/marked.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { When } from '../ui/time.tsx';
import { someOf } from '../ui/wording.ts';
import { humanReceiptOf, useMarkRead } from './own-mail.ts';
import { QuestionPart } from './question-part.tsx';
import { Receipts } from './receipts.tsx';
import type { ThreadMessage } from './thread-window.ts';

const KINDS: Record<string, Label> = {
  open: ['Open question', 'warn'],
  answered: ['Answered', 'good'],
  withdrawn: ['Withdrawn', 'plain'],
  defaulted: DEFAULT_USED,
  default: ['Default answer', 'warn'],
  answer: ['Answer', 'good'],
  shutdown: ['Shutdown request', 'bad'],
};

interface Props {
  message: ThreadMessage;
  threadSubject?: string;
  isMarked: boolean;
  sought?: RegExp;
  /** The ids of the messages that are drawn, whose receipts are kept fresh. */
  onScreen: Set<number>;
  onReply(message: ThreadMessage): void;
}

/** A subject that repeats the thread's, or was taken from the body, is not worth a line. */
function ownSubject({ subject, body_md }: ThreadMessage, threadSubject = ''): string | undefined {
  const bare = (text: string) => text.replace(/^re:\s*|…$/gi, '');
  const isFromBody = subject === subjectFrom(body_md) || body_md.slice(0, 600).includes(bare(subject));
  return isFromBody || bare(subject) === bare(threadSubject) ? undefined : subject;
}

function Acknowledge({ id }: { id: number }) {
  const { run, busy, error } = useAction();
  const acknowledge = () => run('update_receipts', { agent_name: HUMAN, message_ids: [id], state: 'acknowledged' });
  return (
    <div className="buttons">
      <WriteButton disabled={busy} onClick={acknowledge}>
        <Icon name="check" /> Acknowledge
      </WriteButton>
      <Failure error={error} />
    </div>
  );
}

export function MessageCard({ message, threadSubject, isMarked, sought, onScreen, onReply }: Props) {
  const { id, from, to, cc, question } = message;
  const { path } = useProject();
  const card = useRef<HTMLElement>(null);
  const [showsSource, setShowsSource] = useState(false);
  useMarkRead(message, card);
  useEffect(() => {
    onScreen.add(id);
    return () => void onScreen.delete(id);
  }, [onScreen, id]);

  const kind = KINDS[question?.status ?? (message.is_default ? 'default' : message.kind)];
  const subject = ownSubject(message, threadSubject);
  // That the person has read what they are reading is no news.
  const receipts =
    message.receipts?.filter(({ agent_name, ack_ts }) => agent_name !== HUMAN || (message.ack_required && ack_ts)) ??
    [];
  return (
    <article ref={card} className={isMarked ? 'message marked' : 'message'} aria-label={`Message ${id} from ${from}`}>
      <Avatar name={from} />
      <header>
        <div className="addressing">
          <strong className="one-line" title={from}>
            {from}
          </strong>
          <span className="minor">
            {to.length > 0 && `to ${someOf(to, 3)}`}
            {cc.length > 0 && ` · cc ${someOf(cc, 3)}`}
          </span>
          {kind ? <Badge label={kind} /> : <ImportanceBadge importance={message.importance} />}
          {message.ack_required && !kind && <Badge label={['Asks for acknowledgement', 'plain']} />}
          {message.topic && <Badge label={[`#${message.topic}`, 'plain']} />}
        </div>
        <Link className="minor permalink" href={path('threads', message.thread_id, { m: id })}>
          <When ts={message.created_ts} withClock />
        </Link>
        <button
          type="button"
          className="quiet"
          aria-label="Show as written"
          title="Show as written"
          aria-pressed={showsSource}
          onClick={() => setShowsSource(!showsSource)}
        >
          <Icon name="code" />
        </button>
        <WriteButton className="quiet" aria-label={`Reply to ${from}`} title="Reply" onClick={() => onReply(message)}>
          <Icon name="reply" />
        </WriteButton>
      </header>
      <div className="message-body">
        {subject && (
          <h3 dir="auto">
            <Marked text={subject} sought={sought} />
          </h3>
        )}
        <Markdown text={message.body_md} asWritten={showsSource} sought={sought} />
        {question && <QuestionPart message={message} />}
        {message.ack_required && humanReceiptOf(message)?.ack_ts === null && <Acknowledge id={id} />}
        {receipts.length > 0 && <Receipts receipts={receipts} />}
      </div>
    </article>
  );
}
