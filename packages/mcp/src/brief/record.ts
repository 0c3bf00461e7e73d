/**
 * The brief form of any record: what a model would pay for and learn nothing from is left out. A field that these rules
 * do not know stays, so a new one can cost tokens but cannot get lost.
 */
import { isDeepStrictEqual } from 'node:util';
import { isPaused } from '@agent-mail/protocol';
import { isJsonObject, type JsonObject, OPAQUE_FIELDS } from '../json.ts';

/** A field is left out when it has this value. */
const USUAL_VALUES: JsonObject = {
  ack_required: false,
  attempt: 0,
  exclusive: true,
  importance: 'normal',
  kind: 'note',
  liveness: 'active',
  max_attempts: 3,
  pinned: false,
  priority: 2,
  project_created: false,
  ready: false,
  ready_when: 'completed',
  resumed: false,
  uncommitted: false,
  unread_count: 0,
};

/** Other fields say the same, or no call takes it. */
const NEVER_NEEDED = new Set(['deliveries', 'reply', 'sender', 'requested_pattern', 'inception_ts', 'released_at']);

/** That these are empty is the answer. */
const NEEDED_WHEN_EMPTY = new Set(['granted', 'task', 'attention', 'events', 'inbox']);

/** These say what was done, or are for the next call, even where the caller has given the same. */
const NEEDED_WHEN_ECHOED = new Set(['name', 'state', 'status', 'policy', 'offset', 'question_id', 'task_id']);

/** The fields whose records are what the call was about, and so may echo it. */
const ECHOING = new Set(['task', 'granted', 'file_reservations', 'reservations']);

/** The arguments that a field of another name can echo. */
const ECHOED_ARGUMENTS: Record<string, string[]> = {
  from: ['sender_name'],
  to: ['to', 'agent_name'],
  body_md: ['question', 'answer'],
  reply_to: ['message_id', 'question_id'],
  creator: ['agent_name'],
};

/**
 * A message's time is passed back as `since_ts`, where an earlier one would give that message again and end every wait
 * at once. `updated_ts` is compared exactly. Any other time is rounded down, which as `since_ts` skips nothing.
 */
const EXACT_TIMES = new Set(['created_ts', 'updated_ts']);

function isEmpty(record: JsonObject, field: string): boolean {
  const value = record[field];
  // A check of files has no other answer.
  if (NEEDED_WHEN_EMPTY.has(field) || (field === 'conflicts' && !('granted' in record))) return false;
  return value === null || value === undefined || value === '' || (Array.isArray(value) && value.length === 0);
}

function isEcho(value: unknown, field: string, input: JsonObject): boolean {
  // A field with a usual value would be taken to have it.
  if (NEEDED_WHEN_ECHOED.has(field) || field in USUAL_VALUES) return false;
  const asList = (one: unknown) => [one].flat();
  return (ECHOED_ARGUMENTS[field] ?? [field]).some((name) => isDeepStrictEqual(asList(value), asList(input[name])));
}

/** Word for word, so that `bd-12 is broken` does not pass for the subject `bd-1`. */
function startsWithSubject(body: string, subject: string): boolean {
  if (subject.endsWith('…')) return body.startsWith(subject.slice(0, -1));
  return body.startsWith(subject) && /^[.,:;!?]*(\s|$)/.test(body.slice(subject.length));
}

/** What only some kinds of record can do without. */
function isRedundant(record: JsonObject, field: string): boolean {
  const { subject, body_md } = record;
  if (field === 'id') return 'inception_ts' in record;
  // A question may expire too, but it is a message, whose time is for `since_ts`.
  if (field === 'created_ts')
    return !('question_id' in record) && ('expires_ts' in record || 'status' in record || 'slug' in record);
  if (field === 'subject') return typeof body_md === 'string' && startsWithSubject(body_md, String(subject));
  return false;
}

function briefValue(value: unknown, field: string, input: JsonObject): unknown {
  if (OPAQUE_FIELDS.has(field)) return value;
  if (Array.isArray(value)) return value.map((item) => briefValue(item, field, input));
  if (isJsonObject(value)) return briefRecord(value, ECHOING.has(field) ? input : {});
  if (typeof value === 'number') return Math.round(value);
  const isTime = /(^|_)ts$/.test(field) && !EXACT_TIMES.has(field);
  if (!isTime || typeof value !== 'string') return value;
  return isPaused(value) ? 'paused' : value.replace(/\.\d+Z$/, 'Z');
}

export function briefRecord(record: JsonObject, input: JsonObject): JsonObject {
  const isNeeded = ([field, value]: [string, unknown]) =>
    !NEVER_NEEDED.has(field) &&
    !isEmpty(record, field) &&
    value !== USUAL_VALUES[field] &&
    !isEcho(value, field, input) &&
    !isRedundant(record, field);
  return Object.fromEntries(
    Object.entries(record)
      .filter(isNeeded)
      .map(([field, value]) => [field, briefValue(value, field, input)]),
  );
}
