/**
 * Redacts a task, and then goes through its project's reservations, mail and stored results in steps. Each of those is
 * only ever copied from one before it, so a copy that is made meanwhile is still found. A repeat does it all again.
 */

import { REDACTED, titleStart } from '@agent-mail/protocol';
import { and, eq, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import { selectAll, update } from '../../db/query.ts';
import { one } from '../../db/session.ts';
import { asBigint, integers, isAnyOf, json, PLANNED_APART } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { MoreToDo } from '../../events/steps.ts';
import { type MessageRow, messages } from '../../mail/tables.ts';
import { rereadNotifications } from '../../notifications/record.ts';
import type { Call, Handler } from '../../projects/call.ts';
import { idempotencyKeys } from '../../projects/tables.ts';
import { reservations } from '../../reservations/tables.ts';
import { nextTaskId } from '../../tasks/details.ts';
import { noSuchTask, reasonStart, saveTasks } from '../../tasks/queries.ts';
import { attempts, tasks } from '../../tasks/tables.ts';
import { rewriteMessages } from './rewrite-messages.ts';
import { HASH, messageWithout, resultWithout } from './task-texts.ts';

const ROWS_PER_STEP = 2000;
const MESSAGES_CHANGED_PER_STEP = 100;
const MESSAGE_BYTES_PER_STEP = 128 * 1024;
const RESULTS_PER_STEP = 500;
const RESULT_BYTES_PER_STEP = 256 * 1024;

const blanked = (column: SQLWrapper) => sql`case when ${column} <> '' then ${REDACTED} else ${column} end`;
const unlessHash = (commit: SQLWrapper) =>
  sql`case when ${commit} ~ ${HASH.source} then ${commit} else ${blanked(commit)} end`;

/** Runs `step` in one write after another. It returns where to go on, or nothing once it is through. */
function inSteps<Place>(call: Call, start: Place, step: (tx: ProjectWrite, after: Place) => Promise<Place | null>) {
  let place = start;
  return call.writer.write(call.project.id, async (tx) => {
    const next = await step(tx, place);
    if (next === null) return;
    place = next;
    throw new MoreToDo();
  });
}

const nextRows = (tx: ProjectWrite, table: typeof messages | typeof reservations, afterId: number): SQL => sql`
  select * from ${table} where project_id = ${tx.projectId} and id > ${asBigint(afterId)} order by id limit ${ROWS_PER_STEP}`;

async function redactRows(tx: ProjectWrite, taskId: number): Promise<void> {
  // A pruned task is no error, since mail about it may remain.
  if (taskId >= (await nextTaskId(tx))) throw noSuchTask([taskId]);
  const outcomeOf = (table: typeof tasks | typeof attempts) => ({
    result: blanked(table.result),
    error: blanked(table.error),
    evidence: null,
  });
  saveTasks(tx, [taskId], {
    ...outcomeOf(tasks),
    subject: REDACTED,
    description: blanked(tasks.description),
    note: blanked(tasks.note),
  });
  tx.queue(
    update(attempts)
      .set({
        ...outcomeOf(attempts),
        commit: unlessHash(attempts.commit),
        review_note: blanked(attempts.review_note),
        reopen_note: blanked(attempts.reopen_note),
      })
      .where(and(eq(attempts.project_id, tx.projectId), eq(attempts.task_id, taskId))),
  );
  rereadNotifications(tx);
  tx.emit('task.redacted', null, { task_id: taskId });
}

async function redactReservations(tx: ProjectWrite, taskId: number, afterId: number): Promise<number | null> {
  const { last, ids } = await one(
    tx.query<{ last: number | null; ids: number[] | null }>(sql`
      select max(id) as last, json_agg(id) filter (where task_id = ${taskId}) as ids
      from (${nextRows(tx, reservations, afterId)}) next`),
  );
  const { id, note, commit } = reservations;
  const values = { reason: reasonStart(taskId) + REDACTED, note: blanked(note), commit: unlessHash(commit) };
  if (ids)
    tx.queue(
      update(reservations)
        .set(values)
        .where(isAnyOf(id, integers(ids))),
    );
  return last;
}

/** The next messages that are titled after the task or that list it, and where the search for them stopped. */
async function findMail(tx: ProjectWrite, taskId: number, afterId: number) {
  const title = titleStart(taskId);
  const { last, ids } = await one(
    tx.query<{ last: number | null; ids: number[] | null }>(sql`
      select max(id) as last, json_agg(id order by id) filter (where case
          when kind = 'system' then starts_with(subject, ${title}) or strpos(body_md, ${`\n- ${reasonStart(taskId)}`}) > 0
          else reply_to is not null and starts_with(subject, ${`Re: ${title}`}) end) as ids
      from (${nextRows(tx, messages, afterId)}) next`),
  );
  if (!ids) return { found: [], last };
  const sized = sql`
    select id, sum(octet_length(body_md)) over (order by id) - octet_length(body_md) as bytes_before
    from ${messages} where ${isAnyOf(messages.id, integers(ids.slice(0, MESSAGES_CHANGED_PER_STEP)))}`;
  const taken = sql`array(select id from (${sized}) sized where bytes_before < ${MESSAGE_BYTES_PER_STEP})`;
  const found = await tx.query(selectAll().from(messages).where(isAnyOf(messages.id, taken)).orderBy(messages.id));
  return { found, last: found.length < ids.length ? (found.at(-1)?.id ?? last) : last };
}

function changedBy(taskId: number, found: MessageRow[]): MessageRow[] {
  return found.flatMap((message) => {
    const after = messageWithout(taskId, message);
    return after.subject === message.subject && after.body_md === message.body_md ? [] : [after];
  });
}

async function redactResults(tx: ProjectWrite, taskId: number, afterKey: string): Promise<string | null> {
  const namesTask = `"id": ?${taskId}\\y|[Tt]ask ${taskId}(:| \\()`;
  const read = await tx.query<{ key: string; result: unknown }>(sql`
    select key, case when result::text ~ ${namesTask} then result end as result from (
      select *, sum(pg_column_size(result)) over (order by key) - pg_column_size(result) as bytes_before from (
        select key, result from ${idempotencyKeys} where project_id = ${tx.projectId} and key > ${afterKey}
        order by key limit ${RESULTS_PER_STEP}) next ${PLANNED_APART}) sized
    where bytes_before < ${RESULT_BYTES_PER_STEP} order by key`);
  for (const { key, result } of read.filter((row) => row.result)) {
    tx.queue(
      update(idempotencyKeys)
        .set({ result: json(resultWithout(taskId, result)) })
        .where(and(eq(idempotencyKeys.project_id, tx.projectId), eq(idempotencyKeys.key, key))),
    );
  }
  return read.at(-1)?.key ?? null;
}

export const redactTask: Handler<'redact_task'> = async ({ task_id }, call) => {
  let changed_messages = 0;
  await call.writer.write(call.project.id, (tx) => redactRows(tx, task_id));
  await inSteps(call, 0, (tx, afterId) => redactReservations(tx, task_id, afterId));
  await inSteps(call, 0, async (tx, afterId) => {
    const { found, last } = await findMail(tx, task_id, afterId);
    const changed = changedBy(task_id, found);
    if (changed.length > 0) {
      await rewriteMessages(tx, changed);
      rereadNotifications(tx);
    }
    changed_messages += changed.length;
    return last;
  });
  await inSteps(call, '', (tx, afterKey) => redactResults(tx, task_id, afterKey));
  return { task_id, changed_messages };
};
