/**
 * Sends in one round trip. They are addressed beforehand, from the agents as this server last saw them. One statement
 * then stores them, or stores nothing if an agent has changed, a key was used before or the project's lock is taken.
 */
import { addMicroseconds, type Instant, type Output, type ProjectEvent } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import { areAsSeen, type Sighting } from '../agents/sightings.ts';
import { precompile } from '../db/compile.ts';
import { type Database, OPEN_ALONE } from '../db/database.ts';
import { given, givenList } from '../db/sql.ts';
import { events, projectLogs } from '../events/tables.ts';
import type { Committed } from '../events/writer.ts';
import { type Retry, rowsOfKeys } from '../projects/idempotency.ts';
import { idempotencyKeys } from '../projects/tables.ts';
import { type Letter, messageOf, sentData } from './draft.ts';
import { headerOf } from './messages.ts';
import { NEXT_MESSAGE_ID, STORE, type StoreValues, storeValues } from './store.ts';

export type Sent = Output<'send_message'>;

export interface ReadySend {
  letter: Letter;
  warnings: string[];
  /** The agents that the letter and its warnings rest on. */
  sightings: Sighting[];
  retry?: Retry;
}

interface Values extends StoreValues {
  count: number;
  stale_seconds: number;
  seen_ids: number[];
  seen_as: string[];
  keys: string[];
  results: string;
}

interface Head {
  cursor: number;
  clock: Instant;
  ids: number[];
}

const project = given('project', 'int');
const count = given('count', 'int');
const span = sql`${count} * interval '1 microsecond'`;
const asSeen = areAsSeen(
  project,
  givenList('seen_ids', 'int'),
  given('seen_as', 'text[]'),
  given('stale_seconds', 'float8'),
);

// Waiting for the lock would leave the checks out of date, and let the statement commit long after its caller has gone.
// If another write has committed since the statement began, this is a row that the update cannot see.
const lockedRow = sql`(select ctid from ${projectLogs} where project_id = ${project} for no key update skip locked)`;

// The ids are drawn from the updated row, and so only once the lock is held.
const sending = (condition: SQL, moreQueries: SQL) => sql`
  with head as (
    update ${projectLogs} set cursor = cursor + ${count}, clock = greatest(clock_timestamp(), clock) + ${span}
    where ctid = ${lockedRow} and ${OPEN_ALONE} and ${condition}
    returning cursor - ${count} as cursor, clock - ${span} as clock,
      array(select ${NEXT_MESSAGE_ID} from generate_series(cursor - ${count} + 1, cursor)) as ids),
  ${STORE},
  logged as (
    insert into ${events} (project_id, cursor, type, agent_name, ts, data)
    select ${project}, cursor + n, 'message.sent', "from", created_ts, json_build_object(
      'message_id', id, 'thread_id', thread_id, 'kind', kind, 'importance', importance, 'recipients', recipients)
    from head, posted)
  ${moreQueries}
  select cursor, clock, to_json(ids) as ids from head`;

const withoutKeys = precompile<Values>(sending(asSeen, sql.empty()));

const withKeys = precompile<Values>(
  sending(
    sql`${asSeen} and not exists (select from ${rowsOfKeys(project, givenList('keys', 'text'))})`,
    sql`, kept as (
      insert into ${idempotencyKeys} (project_id, key, input_digest, created_ts, result)
      select ${project}, key, input_digest, created_ts, (result || jsonb_build_object('id', id, 'thread_id', thread_id,
        'created_ts', to_char(created_ts at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')))::json
      from posted
      join json_to_recordset(${given('results', 'text::json')}) r(n int, key text, input_digest text, result jsonb) using (n))`,
  ),
);

function valuesOf(projectId: number, sends: ReadySend[], staleSeconds: number): Values {
  const sightings = sends.flatMap((send) => send.sightings);
  const results = sends.flatMap(({ retry, letter, warnings }, index) => {
    if (!retry) return [];
    return { n: index + 1, result: { warnings, ...headerOf(letter.fields) }, ...retry };
  });
  return {
    count: sends.length,
    stale_seconds: staleSeconds,
    seen_ids: sightings.map(({ agent }) => agent.id),
    seen_as: [...new Set(sightings.map(({ seenAs }) => seenAs))],
    keys: results.map(({ key }) => key),
    results: JSON.stringify(results),
    ...storeValues(
      projectId,
      sends.map(({ letter }) => letter),
    ),
  };
}

/** Gives an answer for each send, or undefined if none was stored. */
export async function sendAtOnce(
  db: Database,
  projectId: number,
  sends: ReadySend[],
  staleSeconds: number,
): Promise<Committed<Sent[]> | undefined> {
  const values = valuesOf(projectId, sends, staleSeconds);
  const statement = values.keys.length > 0 ? withKeys(values) : withoutKeys(values);
  const [head] = await db.commitAlone<Head>(statement);
  if (!head) return undefined;

  const events: ProjectEvent[] = [];
  const result = sends.map(({ letter, warnings }, index) => {
    const ts = addMicroseconds(head.clock, index + 1);
    const message = messageOf(letter, head.ids[index] as number, ts);
    const data = sentData(letter, message);
    events.push({ cursor: head.cursor + index + 1, type: 'message.sent', agent_name: message.from, ts, data });
    return Object.assign(headerOf(message), { warnings });
  });
  return { result, events };
}
