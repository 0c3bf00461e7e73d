import { When } from './time.tsx';

export function SubjectLine({ subject, ts, isUnread }: { subject: string; ts: string; isUnread: boolean }) {
  return (
    <span className="row-line">
      {isUnread && <span className="dot tone-info" role="img" aria-label="Unread" />}
      <span className={isUnread ? 'subject unread' : 'subject'} dir="auto">
        {subject}
      </span>
      <When ts={ts} />
    </span>
  );
}
