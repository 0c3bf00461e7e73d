import { Importance, type InboxMessage, type Output, type Page, shorten, type ValidInput } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { requireAgent } from '../agents/roster.ts';
import type { AgentRow } from '../agents/tables.ts';
import type { Handler } from '../call.ts';
import type { Session } from '../db/session.ts';
import { andIf } from '../db/sql.ts';
import { selectMessagePage } from './messages.ts';
import { deliveries, messages } from './tables.ts';

type Filter = Partial<ValidInput<'fetch_inbox'>> & { limit: number };

function selectInbox(
  session: Session,
  agent: AgentRow,
  filter: Filter,
  newestFirst: boolean,
): Promise<Page<InboxMessage>> {
  // Ids rise with time, so a time is turned into an id once and the inbox's index does the rest.
  const firstIdSince = sql`(
    select id from ${messages} where project_id = ${agent.project_id} and created_ts > ${filter.since_ts}
    order by created_ts limit 1)`;
  return selectMessagePage<InboxMessage>(session, {
    source: sql`
      from ${deliveries} d join ${messages} m on m.id = d.message_id
      where d.agent_id = ${agent.id}
        ${andIf(filter.urgent_only, sql`d.priority >= 2`)}
        ${andIf(filter.unread_only, sql`d.read_ts is null`)}
        ${andIf(filter.new_only, sql`d.delivered_ts is null`)}
        ${andIf(filter.thread_id, sql`m.project_id = ${agent.project_id} and m.thread_id = ${filter.thread_id}`)}
        ${andIf(filter.topic, sql`m.project_id = ${agent.project_id} and m.topic = ${filter.topic}`)}
        ${andIf(filter.since_ts, sql`d.message_id >= ${firstIdSince}`)}
        ${andIf(filter.after_id, sql`d.message_id > ${filter.after_id}`)}
        ${andIf(filter.before_id, sql`d.message_id < ${filter.before_id}`)}`,
    orderBy: sql`d.message_id`,
    extraColumns: sql`, d.delivered_ts, d.read_ts, d.ack_ts`,
    withBodies: filter.include_bodies,
    limit: filter.limit,
    newestFirst,
  });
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
    wakesOn: ({ type, data }) => type === 'message.sent' && (data.recipients as string[]).includes(agent.name),
    attempt: () => selectInbox(call.db, agent, filter, newestFirst),
    satisfied: ({ items }) => items.length > 0,
  });
  const result: Output<'fetch_inbox'> = { ...page, order: newestFirst ? 'newest_first' : 'oldest_first' };
  if (waits && page.items.length === 0) {
    const [unread] = (await selectInbox(call.db, agent, { unread_only: true, include_bodies: false, limit: 1 }, true))
      .items;
    if (unread) result.newest_unread = unread;
  }
  return result;
};

export const readMailNotice: Handler<'read_mail_notice'> = async (input, { db, project }) => {
  const { id, undelivered_count } = await requireAgent(db, project.id, input.agent_name);
  if (undelivered_count === 0) return { undelivered_count, mail_notice: null };
  const [top] = await db.query<{ from: string; subject: string; priority: number }>(sql`
    select m."from", m.subject, d.priority from ${deliveries} d join ${messages} m on m.id = d.message_id
    where d.agent_id = ${id} and d.delivered_ts is null order by d.priority desc, d.message_id desc limit 1`);
  if (!top) return { undelivered_count: 0, mail_notice: null };
  const count = undelivered_count === 1 ? '1 new message:' : `${undelivered_count} new messages; the most important:`;
  const subject = JSON.stringify(shorten(top.subject.replace(/\s+/g, ' '), 120));
  return {
    undelivered_count,
    mail_notice: `${count} ${subject} from ${top.from} (${Importance.options[top.priority]}). Call fetch_inbox with new_only.`,
  };
};
