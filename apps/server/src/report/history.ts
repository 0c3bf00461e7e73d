/** Who decided what in a period, and which waits ended. It is in the events, which are read backwards in stretches. */
import { type Decision, LIMITS, type ReportedWait, shorten, type Waited } from '@agent-mail/protocol';
import { type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import { andIf, isAnyOf, PLANNED_APART, texts } from '../db/sql.ts';
import { latestCursor } from '../events/queries.ts';
import { events } from '../events/tables.ts';
import { messages, questions } from '../mail/tables.ts';
import { taskWithId } from '../tasks/queries.ts';
import { attempts } from '../tasks/tables.ts';
import { andInThread, type Period, startOf, TEXT_LENGTH } from './period.ts';

const EVENTS_IN_STRETCH = 5000;
export const LONGEST_WAITS = 10;

/** A subquery for the events of some types in one stretch of the period. */
type Stretch = (types: SQL) => SQL;

const messageWithId = (id: SQL) => sql`(select * from ${messages} where id = (${id})::bigint ${PLANNED_APART})`;

const ASKED = messageWithId(sql`e.data->>'question_id'`);
const ANSWER = messageWithId(sql`e.data->>'answer_message_id'`);

const andAskedInThread = ({ threadId }: Period, team?: string[]) =>
  andIf(team, sql`(asked.thread_id = ${threadId} or asked."from" = any(${texts(team ?? [])}))`);

function selectAnswers(period: Period, stretch: Stretch, team?: string[]): Promise<Decision[]> {
  const takenDefault = sql`(select default_answer from ${questions} where message_id = asked.id and status = 'defaulted')`;
  return period.db.query<Decision>(sql`
    select substr(e.type, length('question.') + 1) as kind, answer.created_ts as ts,
      case when e.type = 'question.answered' then answer."from" end as "by",
      ${startOf(sql`asked.body_md`)} as about, ${startOf(sql`coalesce(${takenDefault}, answer.body_md)`)} as text,
      asked.id as question_id, asked."from" as asker
    from ${stretch(sql`'question.answered', 'question.defaulted'`)} e, lateral ${ASKED} asked, lateral ${ANSWER} answer
    where true ${andAskedInThread(period, team)}
    order by e.cursor desc limit ${LIMITS.page + 1}`);
}

/** A note is on the attempt that the event's write stamped, a moment before the event. */
function selectDecisionsOnTasks(period: Period, stretch: Stretch): Promise<Decision[]> {
  const { db, projectId } = period;
  const noteOf = (note: SQLWrapper, stamp: SQLWrapper) => sql`(
    select ${startOf(sql`${note}`)} from ${attempts} where project_id = ${projectId} and task_id = d.task_id
      and ${stamp} between d.ts - interval '1 second' and d.ts order by number desc limit 1)`;
  return db.query<Decision>(sql`
    select kind, "by", ts, task_id, about, case
      when kind = 'reopened' then ${noteOf(attempts.reopen_note, attempts.reopened_ts)}
      when kind <> 'cancelled' then ${noteOf(attempts.review_note, attempts.reviewed_ts)} end as text
    from (
      select case e.data->>'verdict' when 'approve' then 'approved' when 'send_back' then 'sent_back'
          else coalesce(e.data->>'status', e.data->>'cause') end as kind,
        case when e.type = 'task.requeued' then e.data->>'by' else e.agent_name end as "by",
        e.ts, t.id as task_id, t.subject as about
      from ${stretch(sql`'task.reviewed', 'task.requeued', 'task.finished'`)} e,
        lateral ${taskWithId(projectId, sql`(e.data->>'task_id')::int`)} t
      where (e.type = 'task.reviewed' or e.data->>'cause' = 'reopened' or e.data->>'status' = 'cancelled')
        ${andInThread(period, sql`t.thread_id`)}
      order by e.cursor desc limit ${LIMITS.page + 1}) d`);
}

/** The longest. A claim waits for several tasks at once, which counts as one wait. */
async function selectEndedWaits(period: Period, stretch: Stretch, team?: string[]): Promise<ReportedWait[]> {
  const rows = await period.db.query<{ agent_name: string; waited: Waited }>(sql`
    select agent_name, waited from (
      select distinct on (agent_name, data->'waited'->>'since_ts') agent_name, data->'waited' as waited,
        (data->'waited'->>'seconds')::float8 as seconds
      from ${stretch(sql`'request.ended'`)} e
      where data->'waited' is not null ${andIf(team, isAnyOf(sql`agent_name`, texts(team ?? [])))}
      order by agent_name, data->'waited'->>'since_ts', 3 desc) ended
    order by seconds desc limit ${LONGEST_WAITS}`);
  return rows.map(({ agent_name, waited }) => ({ agent_name, ...waited, still_waiting: false }));
}

/** The longest, however they ended: an agent that gave up on its question has waited too. */
function selectWaitsForAnswers(period: Period, stretch: Stretch, team?: string[]): Promise<ReportedWait[]> {
  return period.db.query<ReportedWait>(sql`
    select asked."from" as agent_name, asked.created_ts as since_ts, false as still_waiting, asked.id as question_id,
      asked.subject, extract(epoch from coalesce(answer.created_ts, e.ts) - asked.created_ts)::float8 as seconds
    from ${stretch(sql`'question.answered', 'question.defaulted', 'question.withdrawn'`)} e
      cross join lateral ${ASKED} asked left join lateral ${ANSWER} answer on true
    where true ${andAskedInThread(period, team)}
    order by seconds desc limit ${LONGEST_WAITS}`);
}

/** Whether the period goes back further than this cursor. Times rise with cursors. */
async function goesOnBefore({ db, projectId, since }: Period, cursor: number): Promise<boolean> {
  const found = await db.query(
    sql`select from ${events} where project_id = ${projectId} and cursor = ${cursor} and ts >= ${since}`,
  );
  return found.length > 0;
}

/** `team` is given with a thread; see `thread.ts`. */
export async function readHistory(period: Period, team?: string[]) {
  const { db, projectId, since } = period;
  const decisions: Decision[] = [];
  const waits: ReportedWait[] = [];
  const newest = await latestCursor(db, projectId);
  let goesOn = true;
  for (let last = newest; goesOn && newest - last < LIMITS.reportedEvents; last -= EVENTS_IN_STRETCH) {
    period.signal?.throwIfAborted();
    const stretch: Stretch = (types) => sql`(
      select * from ${events} where project_id = ${projectId} and cursor > ${last - EVENTS_IN_STRETCH}
        and cursor <= ${last} and ts >= ${since} and type in (${types}) ${PLANNED_APART})`;
    if (decisions.length <= LIMITS.page) {
      decisions.push(...(await selectAnswers(period, stretch, team)));
      decisions.push(...(await selectDecisionsOnTasks(period, stretch)));
    }
    waits.push(...(await selectWaitsForAnswers(period, stretch, team)));
    waits.push(...(await selectEndedWaits(period, stretch, team)));
    goesOn = await goesOnBefore(period, last - EVENTS_IN_STRETCH);
  }
  const shown = decisions
    .sort((a, b) => a.ts.localeCompare(b.ts))
    .slice(-LIMITS.page)
    .map((one) => ({
      ...one,
      about: shorten(one.about, TEXT_LENGTH),
      text: one.text && shorten(one.text, TEXT_LENGTH),
    }));
  return { decisions: shown, waits, truncated: goesOn || decisions.length > LIMITS.page };
}
