/**
 * Moves the queue on. A write notes what it ends, and before it commits it reviews the requests that this wakes:
 *
 * - Those that name it in `woken_by`. One blocker is enough to keep a request blocked, so it names only one.
 * - The open waits with the same anchor. These need not name it, so a lock or a file passes down a line of waits
 *   without a write to those further back.
 *
 * The sweeper reviews those that time has made due, and those for which a write had no time left.
 */

import { isDeepStrictEqual } from 'node:util';
import { addSeconds, earlierOf, type Instant, LIMITS, type RequestEnd } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { prepare } from '../../db/query.ts';
import { equalsAsRange, integers, PLANNED_APART, texts } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { sendSystemMail } from '../../mail/system-mail.ts';
import { partyOf } from '../party.ts';
import { type RequestRow, requests } from '../tables.ts';
import { type Blocked, findBlockers } from './blockers.ts';
import { isOvertaken, Keepers } from './keepers.ts';
import { freedMail, lapsedMail } from './notify.ts';
import { hasTurn, isOpen, requestOf, saveRequests, waitedFor } from './requests.ts';

/** No event says that a wait has stopped holding back, as when its blocker goes stale, so those behind it look again. */
const LOOK_AGAIN_SECONDS = 1;
/** Leaves the project's lock to others between two stretches of a long comparison. */
const GO_ON_SECONDS = 0.4;

// The project is tested outside the subqueries, so that the narrower indexes are read and not all of its rows.
// Each order holds the planner to an index.
const due = prepare<RequestRow>(sql`
  select distinct on (id) * from (
    (select * from ${requests} where due_ts <= ${sql.placeholder('now')} order by due_ts ${PLANNED_APART})
    union all
    select woken.* from unnest(${integers(sql.placeholder('ids'))}) ended, lateral (
      select * from ${requests} where ${equalsAsRange(sql`woken_by`, sql`ended`)}
      order by woken_by ${PLANNED_APART}) woken
    union all
    select line.* from unnest(${texts(sql.placeholder('anchors'))}) wanted, lateral (
      select * from ${requests}
      where project_id = ${sql.placeholder('projectId')} and ${equalsAsRange(sql`anchor`, sql`wanted`)}
        and waiting_until is not null
      order by anchor ${PLANNED_APART}) line
  ) due where project_id = ${sql.placeholder('projectId')} order by id`);

const remove = prepare(sql`
  delete from ${requests} where project_id = ${sql.placeholder('projectId')} and (agent_name, key) in (
    select * from unnest(${texts(sql.placeholder('names'))}, ${texts(sql.placeholder('keys'))}))`);

/** A reservation or a request. */
type Obstacle = Pick<RequestRow, 'id' | 'anchor'>;

/** What a write has ended or changed since its last review. */
const changes = new WeakMap<ProjectWrite, Obstacle[]>();

export async function reviewDue(tx: ProjectWrite): Promise<void> {
  const changed = changes.get(tx) ?? [];
  changes.delete(tx);
  const [ids, anchors] = [changed.map(({ id }) => id), [...new Set(changed.map(({ anchor }) => anchor))]];
  await reviewStored(tx, await tx.query(due({ projectId: tx.projectId, now: tx.now, ids, anchors })));
}

async function reviewChanges(tx: ProjectWrite): Promise<void> {
  while (changes.has(tx)) await reviewDue(tx);
}

/** These reservations or requests may no longer be in the way of those that they blocked. */
export function reviewBlockedBy(tx: ProjectWrite, rows: Obstacle[]): void {
  if (rows.length === 0) return;
  changes.set(tx, [...(changes.get(tx) ?? []), ...rows]);
  tx.beforeCommit(reviewChanges);
}

const mayKeep = (row: RequestRow) => row.turn_until !== null || row.holding_since !== null;

export function endRequests(tx: ProjectWrite, rows: RequestRow[], cause: RequestEnd): void {
  if (rows.length === 0) return;
  const [names, keys] = [rows.map(({ agent_name }) => agent_name), rows.map(({ key }) => key)];
  tx.queue(remove({ projectId: tx.projectId, names, keys }));
  for (const row of rows)
    tx.emit('request.ended', row.agent_name, { request_id: row.id, cause, waited: waitedFor(row, tx.now) });
  reviewBlockedBy(tx, rows.filter(mayKeep));
}

/** The request once no call waits on it. A call that is still there after all hears of this, and opens it again. */
export function leave(tx: ProjectWrite, row: RequestRow): RequestRow {
  if (row.waiting_until === null) return row;
  tx.emit('request.left', row.agent_name, { request_id: row.id });
  if (mayKeep(row)) reviewBlockedBy(tx, [row]);
  return { ...row, waiting_until: null, turn_until: null };
}

/** A call that has outlived its time or let its turn go by is taken to be gone, as after a crash of its server. */
function settleCall(tx: ProjectWrite, row: RequestRow): RequestRow {
  const isGone = row.turn_until === null ? !isOpen(row, tx.now) : !hasTurn(row, tx.now);
  return isGone ? leave(tx, row) : row;
}

const dueBy = (row: RequestRow, time: Instant): RequestRow => ({ ...row, due_ts: earlierOf(row.due_ts, time) });

const isInLineFor = (row: RequestRow, { anchor }: Obstacle) => row.waiting_until !== null && row.anchor === anchor;

function chooseWaker({ request, blockers }: Blocked): number | null {
  // A place that is merely kept has nobody to serve.
  if (request.waiting_until === null && !request.notify) return null;
  // A wait begins to hold back when the last of the earlier grants ends, so it must hear of that.
  const earlier = blockers.filter(({ id }) => id < request.id);
  const choices = earlier.length > 0 ? earlier : blockers;
  if (choices.some((blocker) => isInLineFor(request, blocker))) return null;
  if (choices.some(({ id }) => id === request.woken_by)) return request.woken_by;
  // Requests with the same blockers choose different ones, so that no one release wakes them all.
  return choices[request.id % choices.length]?.id ?? null;
}

function assess(tx: ProjectWrite, blocked: Blocked): RequestRow {
  const { request, blockers, isComplete } = blocked;
  const beginsToHold = isOpen(request, tx.now) && blockers.length > 0 && isOvertaken(blocked);
  const row = {
    ...request,
    behind: null,
    woken_by: chooseWaker(blocked),
    holding_since: request.holding_since ?? (beginsToHold ? tx.now : null),
    due_ts: request.turn_until ?? request.waiting_until ?? request.expires_ts,
  };
  const isOutOfTime = !isComplete && blockers.length < LIMITS.blockers;
  return isOutOfTime ? dueBy(row, addSeconds(tx.now, GO_ON_SECONDS)) : row;
}

function isUnblocked({ request, blockers, isComplete }: Blocked): boolean {
  return isComplete && blockers.length === 0 && !request.held_elsewhere && request.dependencies === null;
}

/** What is worth a write. Ids of ended reservations are ignored when read, so dropping them is not. */
function essenceOf(row: RequestRow): RequestRow {
  // Every handover gives a wait in a line one more cheap comparison. Its next call stores them.
  const isCheap = row.waiting_until !== null && row.patterns.length === 1;
  return { ...row, overlapping_ids: [], compared_through: isCheap ? 0 : row.compared_through };
}

/** Saves those of the rows that differ from what is stored. */
type Save = (rows: RequestRow[]) => void;

function saverOver(tx: ProjectWrite, stored: RequestRow[]): Save {
  const essences = new Map(stored.map((row) => [row.id, essenceOf(row)]));
  return (rows) => {
    const changed = rows.filter((row) => !isDeepStrictEqual(essenceOf(row), essences.get(row.id)));
    for (const row of changed) essences.set(row.id, essenceOf(row));
    saveRequests(tx, changed);
  };
}

/** Goes through requests that no reservation blocks, oldest first. A wait gets its turn, and `notify` its mail. */
async function serve(tx: ProjectWrite, unblocked: RequestRow[], save: Save): Promise<void> {
  const anchors = unblocked.map(({ anchor }) => anchor);
  const keepers = await Keepers.load(tx, anchors, unblocked);
  const changed: RequestRow[] = [];
  const freed: RequestRow[] = [];
  const given = new Set<number>();
  // Waits go first, so that nobody is told of free files that a wait is about to take.
  const waits = unblocked.filter((row) => isOpen(row, tx.now));
  for (const row of [...waits, ...unblocked.filter((other) => !isOpen(other, tx.now))]) {
    const keeper = keepers.inWayOf(requestOf(row), row.id);
    if (keeper && isInLineFor(row, keeper) && (hasTurn(keeper, tx.now) || given.has(keeper.id))) {
      // The end of that turn wakes it, so there is nothing to note.
      changed.push(row);
    } else if (keeper) {
      const kept = { ...row, behind: partyOf(keeper.agent_name, keeper.run), woken_by: keeper.id };
      changed.push(dueBy(kept, addSeconds(tx.now, LOOK_AGAIN_SECONDS)));
    } else if (isOpen(row, tx.now)) {
      const turn_until = addSeconds(tx.now, LIMITS.turnSeconds);
      changed.push({ ...row, turn_until, due_ts: turn_until });
      keepers.noteTurn(row);
      given.add(row.id);
      tx.emit('request.turn', row.agent_name, { request_id: row.id });
    } else freed.push(row);
  }
  save(changed);
  endRequests(tx, freed, 'freed');
  await sendSystemMail(tx, freed.map(freedMail));
}

/** Stores the requests with what now blocks them, and serves those that nothing does. Returns what it has found. */
export async function review(tx: ProjectWrite, some: RequestRow[], stored: RequestRow[] = []): Promise<Blocked[]> {
  if (some.length === 0) return [];
  let assessed: Blocked[] = [];
  const save = saverOver(tx, stored);
  await tx.housekeeping(async () => {
    const rows = some.map((row) => settleCall(tx, row));
    const hasExpired = (row: RequestRow) => !isOpen(row, tx.now) && row.expires_ts <= tx.now;
    const expired = rows.filter(hasExpired);
    endRequests(tx, expired, 'expired');
    await sendSystemMail(tx, expired.filter(({ notify }) => notify).map(lapsedMail));

    const lasting = rows.filter((row) => !hasExpired(row));
    assessed = (await findBlockers(tx, lasting, tx.now)).map((blocked) => ({
      ...blocked,
      request: assess(tx, blocked),
    }));
    const unblocked = assessed
      .filter(isUnblocked)
      .map(({ request }) => request)
      .filter((row) => (isOpen(row, tx.now) ? !hasTurn(row, tx.now) : row.notify));
    // `serve` saves the waits that it is given, and reads the others.
    const served = new Set(unblocked.filter((row) => isOpen(row, tx.now)));
    save(assessed.map(({ request }) => request).filter((row) => !served.has(row)));
    if (unblocked.length > 0) await serve(tx, unblocked, save);
  });
  return assessed;
}

/** For requests as they were just read, of which only those that change are written. */
export const reviewStored = (tx: ProjectWrite, rows: RequestRow[]) => review(tx, rows, rows);
