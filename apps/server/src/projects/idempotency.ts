import { AgentMailError, nameKey, type Operation, type OperationName, operations } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';
import { insertRows, texts } from '../db/sql.ts';
import { digest } from '../digest.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Work } from '../events/writer.ts';
import { idempotencyKeys } from './tables.ts';

const KEPT_FOR = sql.raw(`interval '24 hours'`);

/** What makes a second call the same as the first. */
export interface Retry {
  key: string;
  input_digest: string;
}

/** Two calls are the same whichever key names the project, however the actor is spelled and however long they wait. */
export function retryOf(name: OperationName, input: Record<string, unknown>, subfolder: string, key: string): Retry {
  const { actor = 'claim_token' }: Operation = operations[name];
  const { project_key: _project, human_key: _key, wait_seconds: _wait, [actor]: actorName, ...rest } = input;
  return {
    key: digest([name, nameKey(String(actorName ?? '')), key]),
    input_digest: digest([rest, 'paths' in rest ? subfolder : '']),
  };
}

type FirstCall = Retry & { result: unknown };

/** The rows of these keys. Each is looked up alone: given `= any`, a kept plan may read all of the project's keys. */
export function rowsOfKeys(projectId: SQL | number, keys: SQL): SQL {
  return sql`unnest(${keys}) wanted, lateral (
    select * from ${idempotencyKeys} where project_id = ${projectId} and key = wanted limit 1) kept_row`;
}

export function findFirstCalls(session: Session, projectId: number, retries: Retry[]): Promise<FirstCall[]> {
  return session.query(sql`
    select key, input_digest, result from ${rowsOfKeys(projectId, texts(retries.map(({ key }) => key)))}
    where created_ts > statement_timestamp() - ${KEPT_FOR}`);
}

export function resultOf<Result>(first: FirstCall, retry: Retry): Result {
  if (first.input_digest === retry.input_digest) return first.result as Result;
  throw new AgentMailError(
    'idempotency_mismatch',
    'This idempotency key was already used with other input. Repeat that input for its result, or use a new key.',
  );
}

export function keepResults(tx: ProjectWrite, calls: FirstCall[]): void {
  const rows = calls.map((call) => ({ project_id: tx.projectId, created_ts: tx.now, ...call }));
  // A conflict is with a row past its time that has not been swept yet.
  tx.write(sql`
    ${insertRows(idempotencyKeys, rows)} on conflict (project_id, key) do update
    set input_digest = excluded.input_digest, result = excluded.result, created_ts = excluded.created_ts`);
}

/** Runs `work` unless this call has a result already. The result commits with the work, or not at all. */
export async function runOnce<Result>(
  tx: ProjectWrite,
  retry: Retry,
  work: Work<Result>,
  checkReplay?: (tx: ProjectWrite, first: Result) => Promise<void>,
): Promise<Result> {
  const [first] = await findFirstCalls(tx, tx.projectId, [retry]);
  if (first) {
    const result = resultOf<Result>(first, retry);
    await checkReplay?.(tx, result);
    return result;
  }
  const result = await work(tx);
  if (tx.changed) keepResults(tx, [{ ...retry, result }]);
  return result;
}

/** Drops a bounded number of keys that are past their time. */
export async function forgetOldKeys(session: Session): Promise<void> {
  await session.query(sql`
    delete from ${idempotencyKeys} where ctid = any(array(
      select ctid from ${idempotencyKeys} where created_ts < now() - ${KEPT_FOR} order by created_ts limit 5000 for update skip locked))`);
}
