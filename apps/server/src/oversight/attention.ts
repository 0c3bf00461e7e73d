import { type Attention, addSeconds, HUMAN, type Instant, LIMITS, shorten } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import type { AgentWithLiveness } from '../agents/read.ts';
import { type AgentRow, agents } from '../agents/tables.ts';
import { countedConflict, selectConflicts } from '../checkouts/merge-conflicts.ts';
import { loadUsage } from '../checkouts/workplaces.ts';
import type { Session } from '../db/session.ts';
import { equalsAsRange, PLANNED_APART, texts } from '../db/sql.ts';
import { selectOpenQuestions } from '../mail/questions.ts';
import { deliveries, messages } from '../mail/tables.ts';
import type { Call } from '../projects/call.ts';
import { reservations } from '../reservations/tables.ts';
import { attentionOfTasks } from '../tasks/attention.ts';
import { tasks } from '../tasks/tables.ts';
import { attentionOfQueue } from './deadlocks.ts';

const DETAIL_LENGTH = 1000;
/** Some teams never acknowledge anything, and their whole history must not bury the rest. */
const OVERDUE_PER_AGENT = 10;

/** The agents that others would wait for in vain: those in progress, or holding a task or files. */
export async function thoseWithWork(session: Session, projectId: number, some: AgentRow[]): Promise<AgentRow[]> {
  if (some.length === 0) return [];
  const holders = await session.query<{ name: string }>(sql`
    select name from unnest(${texts(some.map(({ name }) => name))}) name
    where exists(select from ${tasks} where project_id = ${projectId} and status = 'in_progress' and owner = name)
      or exists(select from ${reservations} where project_id = ${projectId} and agent_name = name
        and released_ts is null and expires_ts > statement_timestamp())`);
  const holding = new Set(holders.map(({ name }) => name));
  return some.filter(({ name, state }) => state === 'in_progress' || holding.has(name));
}

async function ofAgents({ db, project, staleSeconds }: Call, roster: AgentWithLiveness[]): Promise<Attention[]> {
  const blocked = roster.filter(({ state }) => state === 'blocked');
  const failed = roster.filter(({ state }) => state === 'failed');
  const stale = await thoseWithWork(
    db,
    project.id,
    roster.filter((agent) => agent.liveness === 'stale'),
  );
  return [
    ...blocked.map(({ name, reason, state_ts }) => ({
      kind: 'blocked' as const,
      agent_name: name,
      detail: reason ?? '',
      since_ts: state_ts,
    })),
    ...failed.map(({ name, reason, error, state_ts }) => ({
      kind: 'agent_failed' as const,
      agent_name: name,
      detail: [...new Set([reason, error])].filter(Boolean).join('\n') || 'No reason is recorded',
      since_ts: state_ts,
    })),
    ...stale.map(({ name, stage, last_active_ts }) => ({
      kind: 'stale' as const,
      agent_name: name,
      detail: `Silent for over ${staleSeconds} s with work in hand${stage ? `, at the stage ${stage}` : ''}`,
      since_ts: addSeconds(last_active_ts, staleSeconds),
    })),
  ];
}

async function ofQuestions({ db, project }: Call): Promise<Attention[]> {
  const open = await selectOpenQuestions(db, project.id, { bodyLength: DETAIL_LENGTH });
  return open.map(({ id, hil, from, to, body_md, options, thread_id, created_ts, expires_ts, default_answer }) => ({
    kind: hil ? 'hil' : 'question',
    agent_name: from,
    detail: body_md,
    since_ts: created_ts,
    question_id: id,
    thread_id,
    to,
    options,
    ...(expires_ts && { expires_ts, default_answer }),
  }));
}

async function ofOverdueAcks({ db, project }: Call): Promise<Attention[]> {
  const rows = await db.query<{
    name: string;
    id: number;
    from: string;
    subject: string;
    thread_id: string;
    created_ts: Instant;
  }>(sql`
    select oldest.name, m.id, m."from", m.subject, m.thread_id, m.created_ts
    from (
      select a.name, d.message_id from ${agents} a, lateral (
        select message_id from ${deliveries} where ${equalsAsRange(sql`agent_id`, sql`a.id`)} and ack_required and ack_ts is null
        order by agent_id, message_id limit ${sql.raw(String(OVERDUE_PER_AGENT))}) d
      where a.project_id = ${project.id} and a.retired_ts is null
      order by a.name <> ${HUMAN}, d.message_id, a.id limit ${LIMITS.page}) oldest,
      lateral (select * from ${messages} where id = oldest.message_id ${PLANNED_APART}) m
    where m.created_ts < statement_timestamp() - interval '30 minutes'`);
  return rows.map(({ name, id, from, subject, thread_id, created_ts }) => ({
    kind: 'overdue_ack',
    agent_name: name,
    detail: `Has not acknowledged a message from ${from}: ${subject}`,
    since_ts: created_ts,
    message_id: id,
    thread_id,
  }));
}

async function ofMergeConflicts({ db, project }: Call): Promise<Attention[]> {
  const rows = await selectConflicts(db, project.id);
  if (rows.length === 0) return [];
  const usage = await loadUsage(db, project.id);
  return rows
    .flatMap((row) => countedConflict(row, usage) ?? [])
    .map(({ sides, branches, paths, since_ts }) => ({
      kind: 'merge_conflict',
      agent_name: sides.flatMap(({ agents }) => agents)[0] ?? sides[0]?.lastAgent ?? '',
      detail: `${branches.join(' and ')} do not merge: ${paths.join(', ')}`,
      since_ts,
      branches,
      paths,
    }));
}

/** What holds the project up now, longest first. `roster` is its unretired agents. */
export async function listAttention(call: Call, roster: AgentWithLiveness[]): Promise<Attention[]> {
  const lists = await Promise.all([
    ofAgents(call, roster),
    ofQuestions(call),
    ofOverdueAcks(call),
    attentionOfTasks(call, DETAIL_LENGTH),
    ofMergeConflicts(call),
    attentionOfQueue(call),
  ]);
  return lists
    .flat()
    .map((item) => ({ ...item, detail: shorten(item.detail, DETAIL_LENGTH) }))
    .sort((a, b) => (a.since_ts < b.since_ts ? -1 : Number(a.since_ts > b.since_ts)));
}
