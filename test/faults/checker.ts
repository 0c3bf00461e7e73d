/** Holds what the agents and followers were told against the final state. Each rule yields its violations. */
import { isDeepStrictEqual } from 'node:util';
import { READER } from './agents.ts';

const EXPECTED_REFUSALS = { file_reservation_paths: ['reservation_conflict', 'lease_expired'] };

/** Where each tagged write ends up, and the row that its caller was told of. */
const WRITES = {
  send_message: {
    tag: 'body_md',
    rows: (state) => state.inboxes[READER],
    told: (result) => result,
    same: ['id', 'from', 'created_ts'],
  },
  file_reservation_paths: {
    tag: 'reason',
    rows: (state) => state.reservations,
    told: (result) => result.granted[0],
    same: ['id', 'agent_name', 'path_pattern', 'exclusive', 'created_ts'],
  },
  create_task: { tag: 'subject', rows: (state) => state.tasks, told: (result) => result.task, same: ['id', 'paths'] },
  finish_task: {
    tag: 'result',
    rows: (state) => state.tasks,
    told: (result) => result.task,
    same: ['id', 'status', 'owner'],
  },
};

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) (groups.get(keyOf(row)) ?? groups.set(keyOf(row), []).get(keyOf(row))).push(row);
  return (key) => groups.get(key) ?? [];
}

const acknowledged = (calls, name) => calls.filter(({ operation, result }) => operation === name && result);
const claimsIn = (calls) => acknowledged(calls, 'claim_task').filter(({ result }) => result.task);

function* taggedWrites({ calls, state }) {
  for (const [name, write] of Object.entries(WRITES)) {
    const tagged = groupBy(write.rows(state), (row) => row[write.tag]);
    for (const call of calls.filter(({ operation }) => operation === name)) {
      yield { ...write, call, what: `${name} ${call.input[write.tag]}`, stored: tagged(call.input[write.tag]) };
    }
  }
}

function* lost(record) {
  for (const { call, what, stored, told, same } of taggedWrites(record)) {
    const matches = (row) => same.every((field) => isDeepStrictEqual(row[field], told(call.result)[field]));
    if (call.result && !stored.some(matches)) yield `${what} was acknowledged, and is not stored as it was told`;
  }
  const withId = groupBy(record.state.reservations, ({ id }) => id);
  for (const { input, result } of acknowledged(record.calls, 'release_file_reservations')) {
    for (const id of input.file_reservation_ids) {
      if (withId(id)[0]?.released_ts !== result.released_at) yield `reservation ${id} did not end with its release`;
    }
  }
}

function* doubled(record) {
  for (const { call, what, stored } of taggedWrites(record)) {
    if (stored.length > 1) yield `${what} is stored ${stored.length} times`;
    if (call.refusal && !call.unanswered && stored.length > 0) yield `${what} was refused, and is stored`;
  }
  const claimsOf = groupBy(claimsIn(record.calls), ({ result }) => result.task.id);
  for (const { id } of record.state.tasks) {
    if (claimsOf(id).length > 1) yield `task ${id} was given to ${claimsOf(id).map(({ agent }) => agent)}`;
  }
}

function* partial({ state }) {
  const once = (rows, keyOf) => {
    const withKey = groupBy(rows, keyOf);
    return (key) => withKey(key).length === 1;
  };
  const hasEvent = once(
    state.events,
    ({ type, data }) => `${type} ${data.message_id ?? data.file_reservation_id ?? data.task_id}`,
  );
  const copies = Object.entries(state.inboxes).flatMap(([name, inbox]) => inbox.map(({ id }) => `${name} ${id}`));
  const hasCopy = once(copies, (copy) => copy);
  for (const { id, to, cc } of state.messages) {
    if (!hasEvent(`message.sent ${id}`)) yield `message ${id} has not exactly one event`;
    for (const name of [...to, ...cc])
      if (!hasCopy(`${name} ${id}`)) yield `${name} has not exactly one copy of message ${id}`;
  }
  for (const { id } of state.reservations)
    if (!hasEvent(`reservation.granted ${id}`)) yield `reservation ${id} has not exactly one event`;
  for (const { id, status } of state.tasks) {
    const steps = status === 'completed' ? ['created', 'claimed', 'finished'] : ['created'];
    for (const step of steps) if (!hasEvent(`task.${step} ${id}`)) yield `task ${id} has not exactly one task.${step}`;
  }
  const isStored = once(state.messages, ({ id }) => id);
  for (const { type, cursor, data } of state.events) {
    if (type === 'message.sent' && !isStored(data.message_id)) yield `event ${cursor} has no message`;
  }
}

// The agents ask only for files and `folder/**`, so this needs none of the server's own matching.
const covers = (pattern, other) =>
  pattern === other || (pattern.endsWith('/**') && other.startsWith(pattern.slice(0, -2)));
const clash = (a, b) =>
  a.agent_name !== b.agent_name &&
  (a.exclusive || b.exclusive) &&
  (covers(a.path_pattern, b.path_pattern) || covers(b.path_pattern, a.path_pattern));

function* clashesAmong(holds, by) {
  let open = [];
  for (const hold of holds.toSorted((a, b) => (a.from < b.from ? -1 : 1))) {
    open = open.filter(({ until }) => until > hold.from);
    for (const other of open.filter((earlier) => clash(earlier, hold))) {
      yield `${by}, ${other.agent_name} held ${other.path_pattern} (${other.id}) while ${hold.agent_name} held ${hold.path_pattern} (${hold.id})`;
    }
    open.push(hold);
  }
}

function* overlapping({ calls, state }) {
  const stored = state.reservations.map((row) => ({
    ...row,
    from: row.created_ts,
    until: row.released_ts ?? row.expires_ts,
  }));
  yield* clashesAmong(stored, 'by the stored times');

  // An agent is sure of its files from the answer that grants them until it asks to give them up.
  const endings = groupBy(calls, ({ input }) => input.file_reservation_ids?.[0] ?? input.claim_token);
  const believed = calls.flatMap(({ result, returned }) =>
    (result?.granted ?? []).flatMap((row) =>
      endings(result.claim_token ?? row.id).map(({ invoked }) => ({ ...row, from: returned, until: invoked })),
    ),
  );
  yield* clashesAmong(believed, 'by what the agents were told');
}

function* reordered({ calls }) {
  const moments = acknowledged(calls, 'send_message').flatMap(({ invoked, returned, result }) => [
    { tick: invoked, starts: result.id },
    { tick: returned, ends: result.id },
  ]);
  let newest = 0;
  for (const { starts, ends = 0 } of moments.sort((a, b) => a.tick - b.tick)) {
    if (starts <= newest) yield `message ${starts} was sent after message ${newest} had been acknowledged`;
    newest = Math.max(newest, ends);
  }
}

function* skipped({ followers, state }) {
  const gap = state.events.findIndex(({ cursor }, index) => cursor !== index + 1);
  if (gap >= 0) yield `event number ${gap + 1} has the cursor ${state.events[gap].cursor}`;
  for (const { name, follows, seen, failure } of followers) {
    const all = follows === 'events' ? state.events : state.inboxes[READER];
    const index = (seen.length > all.length ? seen : all).findIndex((_, n) => !isDeepStrictEqual(seen[n], all[n]));
    if (index >= 0) yield `${name} saw ${JSON.stringify(seen[index])} in place of ${JSON.stringify(all[index])}`;
    if (failure) yield `${name} ended: ${failure}`;
  }
}

function* failed({ calls, deaths }) {
  yield* deaths;
  for (const { agent, operation, refusal } of calls) {
    if (refusal && !EXPECTED_REFUSALS[operation]?.includes(refusal)) yield `${operation} by ${agent} got ${refusal}`;
  }
}

const RULES = { lost, doubled, partial, overlapping, reordered, skipped, failed };

/** The rules that were broken, each with its first few violations. A sound history gives `{}`. */
export function violationsIn(record) {
  const found = Object.entries(RULES).map(([name, rule]) => [name, [...rule(record)].slice(0, 5)]);
  return Object.fromEntries(found.filter(([, violations]) => violations.length > 0));
}
