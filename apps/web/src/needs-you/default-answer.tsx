import type { QuestionState } from '@agent-mail/protocol';
import { TimeLeft } from '../ui/time.tsx';

/** What an open question's asker gets if its time runs out. */
export function DefaultAnswer({ expires_ts, default_answer }: Pick<QuestionState, 'expires_ts' | 'default_answer'>) {
  if (expires_ts === undefined) return null;
  return (
    <p className="default-answer">
      <strong>
        <TimeLeft ts={expires_ts} />
      </strong>
      , then it goes on with its own default: <q dir="auto">{default_answer}</q>
    </p>
  );
}
