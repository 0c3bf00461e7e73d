import { AgentMailError } from '@agent-mail/client';
import { hasCode } from '../data/api.ts';
import { type QueryState, useLastingError } from '../data/lasting-error.ts';
import { forPerson } from './for-person.ts';

function wordingOf(error: unknown): string {
  if (error instanceof AgentMailError) return forPerson(error.message, error.code);
  return error instanceof Error ? error.message : String(error);
}

export function Failure({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <p className="failure" role="alert">
      {hasCode(error, 'forbidden') && <strong>Not allowed. </strong>}
      {wordingOf(error)}
    </p>
  );
}

/** Stands in for data that has not come: the reason, or a sign of work. */
export function Pending({ query }: { query: QueryState }) {
  const error = useLastingError(query);
  return <div className="pending">{error ? <Failure error={error} /> : <p className="loading">Loading…</p>}</div>;
}
