import type { Attempt, AttemptOutcome } from '@agent-mail/protocol';
import { useState } from 'react';
import { AgentName } from '../ui/avatar.tsx';
import { Badge, type Label, stateLabel } from '../ui/badge.tsx';
import { Pending } from '../ui/failure.tsx';
import { When } from '../ui/time.tsx';
import { count, duration } from '../ui/wording.ts';
import { HandedIn, hasOutcome } from './outcome.tsx';
import { useTask } from './queries.ts';

const ENDINGS: Partial<Record<AttemptOutcome, Label>> = {
  given_back: ['Given back', 'plain'],
  lease_expired: ['Lease ran out', 'warn'],
  revoked: ['Files revoked', 'warn'],
  taken_back: ['Taken back', 'plain'],
  done_elsewhere: ['Done elsewhere', 'good'],
};

function labelOf({ outcome, review }: Attempt): Label {
  if (review) return review.verdict === 'approve' ? ['Approved', 'good'] : ['Sent back', 'warn'];
  return (outcome && ENDINGS[outcome]) ?? stateLabel(outcome ?? 'in_progress');
}

function Decision({ verb, decision }: { verb: string; decision: Attempt['reopened'] }) {
  if (!decision) return null;
  return (
    <div>
      <p className="minor">
        {verb} by {decision.by}, <When ts={decision.ts} withClock />
      </p>
      {decision.note && (
        <p className="plain-text" dir="auto">
          {decision.note}
        </p>
      )}
    </div>
  );
}

function AttemptItem({ attempt, isInReview }: { attempt: Attempt; isInReview: boolean }) {
  const { number, agent_name, started_ts, ended_ts, review, reopened } = attempt;
  const label = isInReview ? stateLabel('in_review') : labelOf(attempt);
  const ts = started_ts ?? ended_ts;
  return (
    <article className="attempt" aria-label={`Attempt ${number}`}>
      <header>
        <span className="minor">{number}.</span>
        <AgentName name={agent_name} />
        <Badge label={label} />
        <span className="minor last">
          {ts && <When ts={ts} withClock />}
          {started_ts && ended_ts && `, took ${duration(Date.parse(ended_ts) - Date.parse(started_ts))}`}
        </span>
      </header>
      {hasOutcome(attempt) && (
        <details>
          <summary>What it handed in</summary>
          <HandedIn work={attempt} />
        </details>
      )}
      <Decision verb={label[0]} decision={review} />
      <Decision verb="Reopened" decision={reopened} />
    </article>
  );
}

/** The newest first. One answer holds only so many, and those before them are read on request. */
export function Attempts({ taskId, last }: { taskId: number; last?: number }) {
  const query = useTask(taskId, last);
  const [showsEarlier, setShowsEarlier] = useState(false);
  if (!query.data) return <Pending query={query} />;
  const { task, attempts } = query.data;
  const inReview = task.status === 'in_review' && last === undefined && attempts.at(-1);
  const earlier = (attempts[0]?.number ?? 1) - 1;
  return (
    <>
      {attempts.toReversed().map((attempt) => (
        <AttemptItem key={attempt.number} attempt={attempt} isInReview={attempt === inReview} />
      ))}
      {earlier > 0 && showsEarlier && <Attempts taskId={taskId} last={earlier} />}
      {earlier > 0 && !showsEarlier && (
        <button type="button" className="show-rest" onClick={() => setShowsEarlier(true)}>
          Show {count(earlier, 'earlier attempt')}
        </button>
      )}
    </>
  );
}
