import type { ShutdownRequest } from '@agent-mail/protocol';
import { useProject } from '../data/project.ts';
import { Badge, type Label } from '../ui/badge.tsx';
import { Link } from '../ui/link.tsx';
import { Ago } from '../ui/time.tsx';

function answerLabel({ accepted }: ShutdownRequest): Label {
  if (accepted === null) return ['No answer yet', 'warn'];
  return accepted ? ['Accepted', 'good'] : ['Declined', 'bad'];
}

export function ShutdownNote({ request }: { request: ShutdownRequest }) {
  const { path } = useProject();
  const { from, thread_id, message_id, created_ts, reason } = request;
  return (
    <div className="shutdown">
      <p>
        <Link href={path('threads', thread_id, { m: message_id })}>Asked to shut down</Link> by {from},{' '}
        <Ago ts={created_ts} /> <Badge label={answerLabel(request)} />
      </p>
      {reason && (
        <p className="plain-text clamped" dir="auto" title={reason}>
          {reason}
        </p>
      )}
    </div>
  );
}
