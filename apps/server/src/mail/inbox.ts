import {
  HUMAN,
  Importance,
  type InboxMessage,
  LIMITS,
  nameKey,
  type Output,
  type Page,
  shorten,
  type ValidInput,
} from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import { requireAgent, unknownAgentsError } from '../agents/queries.ts';
import { type AgentRow, agents } from '../agents/tables.ts';
import type { Session } from '../db/session.ts';
import { andIf, equalsAsRange, PLANNED_APART } from '../db/sql.ts';
import type { Handler } from '../projects/call.ts';
import { selectMessagePage } from './messages.ts';
import { deliveries, messages } from './tables.ts';
import { explainThreadId } from './thread-ids.ts';

type Filter = Partial<ValidInput<'fetch_inbox'>> & { limit: number; unacknowledged_only?: boolean };

/** Walks the narrowest index that the filter allows, and looks up the other table row by row. */
function walkFor(agent: AgentRow, { thread_id, topic, new_only }: Filter): { tables: SQL; group: string; id: string } {
  if (new_only || (thread_id === undefined && topic === undefined)) {
    const tables = sql`${deliveries} d, lateral (select * from ${messages} where id = d.message_id ${PLANNED_APART}) m
      where ${equalsAsRange(sql`d.agent_id`, agent.id)}`;
    return { tables, group: 'd.agent_id', id: 'd.message_id' };
  }
  const tables = sql`${messages} m,
    lateral (select * from ${deliveries} where agent_id = ${agent.id} and message_id = m.id ${PLANNED_APART}) d
    where m.project_id = ${agent.project_id}`;
  return { tables, group: thread_id === undefined ? 'm.topic' : 'm.thread_id', id: 'm.id' };
}

function selectInbox(
  session: Session,
  agent: AgentRow,
  filter: Filter,
  newestFirst: boolean,
): Promise<Page<InboxMessage>> {
  const walk = walkFor(agent, filter);
  const id = sql.raw(walk.id);
  // Ids rise with time, so a time is turned into an id once and the index does the rest.
  const firstIdSince = sql`(
    select id from ${messages} where project_id = ${agent.project_id} and created_ts > ${filter.since_ts}
    order by created_ts limit 1)`;
  return selectMessagePage<InboxMessage>(session, {
    source: sql`
      from ${walk.tables}
        ${andIf(filter.urgent_only, sql`d.priority >= 2`)}
        ${andIf(filter.unread_only, sql`d.read_ts is null`)}
        ${andIf(filter.unacknowledged_only, sql`d.ack_required and d.ack_ts is null`)}
        ${andIf(filter.new_only, sql`d.delivered_ts is null`)}
        ${andIf(filter.thread_id, equalsAsRange(sql`m.thread_id`, filter.thread_id ?? ''))}
        ${andIf(filter.topic, equalsAsRange(sql`m.topic`, filter.topic ?? ''))}
        ${andIf(filter.since_ts, sql`${id} >= ${firstIdSince}`)}
        ${andIf(filter.after_id, sql`${id} > ${filter.after_id}`)}
        ${andIf(filter.before_id, sql`${id} < ${filter.before_id}`)}`,
    orderBy: [walk.group, walk.id],
    extraColumns: sql`, d.delivered_ts, d.read_ts, d.ack_ts`,
    withBodies: filter.include_bodies,
    limit: filter.limit,
    newestFirst,
  });
}

/** The headers of the person's newest unread mail, as many as the inbox counts. */
export async function selectUnreadOfHuman(session: Session, projectId: number): Promise<InboxMessage[]> {
  const human = await requireAgent(session, projectId, HUMAN);
  return (await selectInbox(session, human, { unread_only: true, include_bodies: false, limit: LIMITS.page }, true))
    .items;
}

export const fetchInbox: Handler<'fetch_inbox'> = async (input, call) => {
  const agent = await requireAgent(call.db, call.project.id, input.agent_name);
  const waits = input.wait_seconds > 0;
  const readsForward = input.since_ts !== undefined || input.after_id !== undefined;
  // With no cursor a wait would return old mail at once, for ever.
  const needsNew = waits && !readsForward && input.before_id === undefined && !input.unread_only;
  const filter = { ...input, new_only: needsNew || input.new_only };
  const newestFirst = !readsForward && !filter.new_only;

  const page = await call.wait({
    seconds: input.wait_seconds,
    wakesOn: ({ type, data }) => type === 'message.sent' && data.recipients.includes(agent.name),
    attempt: () => selectInbox(call.db, agent, filter, newestFirst),
    satisfied: ({ items }) => items.length > 0,
  });
  const result: Output<'fetch_inbox'> = { ...page, order: newestFirst ? 'newest_first' : 'oldest_first' };
  if (waits && page.items.length === 0) {
    const [unread] = (await selectInbox(call.db, agent, { unread_only: true, include_bodies: false, limit: 1 }, true))
      .items;
    if (unread) result.newest_unread = unread;
  }
  if (input.thread_id !== undefined && page.items.length === 0) {
    const { warnings } = await explainThreadId(call.db, call.project.id, input.thread_id);
    if (warnings) result.warnings = warnings;
  }
  return result;
};

export const listAcksPending: Handler<'list_acks_pending'> = async (input, { db, project }) => {
  const agent = await requireAgent(db, project.id, input.agent_name);
  return selectInbox(db, agent, { ...input, unacknowledged_only: true, include_bodies: false }, true);
};

export const readMailNotice: Handler<'read_mail_notice'> = async (input, { db, project }) => {
  // One query, since the MCP adapter asks after every call.
  const [top] = await db.query<{ undelivered_count: number; from: string; subject: string; priority: number }>(sql`
    select a.undelivered_count, m."from", m.subject, d.priority
    from ${agents} a left join lateral (
      select priority, message_id from ${deliveries} where agent_id = a.id and delivered_ts is null
      order by priority desc, message_id desc limit 1) d on true
      left join lateral (select "from", subject from ${messages} where id = d.message_id ${PLANNED_APART}) m on true
    where a.project_id = ${project.id} and a.name_key = ${nameKey(input.agent_name)}`);
  if (!top) throw await unknownAgentsError(db, project.id, [input.agent_name]);
  const { undelivered_count } = top;
  if (undelivered_count === 0) return { undelivered_count, mail_notice: null };
  const count = undelivered_count === 1 ? '1 new message:' : `${undelivered_count} new messages; the most important:`;
  const subject = JSON.stringify(shorten(top.subject.replace(/\s+/g, ' '), 120));
  return {
    undelivered_count,
    mail_notice: `${count} ${subject} from ${top.from} (${Importance.options[top.priority]}). Call fetch_inbox with new_only.`,
  };
};
