import { hasCode } from '../data/api.ts';
import { type QueryState, useLastingError } from '../data/lasting-error.ts';

export function Failure({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <p className="failure" role="alert">
      {hasCode(error, 'forbidden') && <strong>Not allowed. </strong>}
      {error instanceof Error ? error.message : String(error)}
    </p>
  );
}

/** Stands in for data that has not come: the reason, or a sign of work. */
export function Pending({ query }: { query: QueryState }) {
  const error = useLastingError(query);
  return <div className="pending">{error ? <Failure error={error} /> : <p className="loading">Loading…</p>}</div>;
}
