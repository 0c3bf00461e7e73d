import {
  AgentMailError,
  agentArgumentOf,
  nameKey,
  type Operation,
  type OperationName,
  operations,
} from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { prepare } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { insertRows, texts } from '../db/sql.ts';
import { digest } from '../digest.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Work } from '../events/writer.ts';
import { idempotencyKeys } from './tables.ts';

const KEPT_FOR = sql.raw(`interval '24 hours'`);

/** What a call with an idempotency key is recognised by, if it comes again. */
export interface Idempotency {
  /** A digest of the operation, whose call it is, and the caller's idempotency key. */
  key: string;
  input_digest: string;
}

/** Two calls are the same whichever key names the project, however the agent is spelled and however long they wait. */
export function idempotencyOf(
  name: OperationName,
  input: Record<string, unknown>,
  subfolder: string,
  key: string,
): Idempotency {
  const operation: Operation = operations[name];
  // Keys are kept apart by agent, or by the token that stands for the agent.
  const ownerArgument = agentArgumentOf(operation) ?? operation.actorToken ?? '';
  const { project_key: _project, human_key: _key, wait_seconds: _wait, [ownerArgument]: owner, ...rest } = input;
  return {
    key: digest([name, nameKey(String(owner ?? '')), key]),
    // The same relative paths from another subfolder are other files.
    input_digest: digest([rest, 'paths' in rest || 'tasks' in rest ? subfolder : '']),
  };
}

export type StoredResult = Idempotency & { result: unknown };

// Each key is looked up alone. Given `key = any(…)`, a plan made for an empty table reads all of the project's keys.
const resultsOfKeys = prepare<StoredResult>(sql`
  select key, input_digest, result from unnest(${texts(sql.placeholder('keys'))}) wanted, lateral (
    select * from ${idempotencyKeys} where project_id = ${sql.placeholder('projectId')} and key = wanted limit 1) found
  where created_ts > statement_timestamp() - ${KEPT_FOR}`);

// A conflict is with a row that is past its time and has not been swept yet.
const insertResults = prepare(sql`
  ${insertRows(idempotencyKeys, sql.placeholder('rows'))} on conflict (project_id, key) do update
  set input_digest = excluded.input_digest, result = excluded.result, created_ts = excluded.created_ts`);

/** What earlier calls with these keys gave, by key. */
export async function findStoredResults(
  session: Session,
  projectId: number,
  keyed: Idempotency[],
): Promise<Map<string, StoredResult>> {
  if (keyed.length === 0) return new Map();
  const rows = await session.query(resultsOfKeys({ projectId, keys: keyed.map(({ key }) => key) }));
  return new Map(rows.map((row) => [row.key, row]));
}

/** The stored result, if the repeat has the same input as the first call. */
export function replay<Result>(stored: StoredResult, idempotency: Idempotency): Result {
  if (stored.input_digest === idempotency.input_digest) return stored.result as Result;
  throw new AgentMailError(
    'idempotency_mismatch',
    'This idempotency key was already used with other input. Repeat that input for its result, or use a new key.',
  );
}

export function storeResults(tx: ProjectWrite, results: StoredResult[]): void {
  const rows = results.map((result) => ({ project_id: tx.projectId, created_ts: tx.now, ...result }));
  if (rows.length > 0) tx.queue(insertResults({ rows }));
}

/** Runs `work` unless this call has a result already. The result commits with the work, or not at all. */
export async function runOnce<Result>(
  tx: ProjectWrite,
  idempotency: Idempotency,
  work: Work<Result>,
  checkReplay?: (tx: ProjectWrite, first: Result) => Promise<void>,
): Promise<Result> {
  const stored = (await findStoredResults(tx, tx.projectId, [idempotency])).get(idempotency.key);
  if (stored) {
    const result = replay<Result>(stored, idempotency);
    await checkReplay?.(tx, result);
    return result;
  }
  const result = await work(tx);
  if (tx.changed) storeResults(tx, [{ ...idempotency, result }]);
  return result;
}

/** Drops a bounded number of keys that are past their time. */
export async function forgetOldKeys(session: Session): Promise<void> {
  await session.query(sql`
    delete from ${idempotencyKeys} where ctid = any(array(
      select ctid from ${idempotencyKeys} where created_ts < now() - ${KEPT_FOR} order by created_ts limit 5000 for update skip locked))`);
}
