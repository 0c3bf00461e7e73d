import { AgentMailError, HUMAN, LIMITS, type ShutdownRequest } from '@agent-mail/protocol';
import { and, eq, sql } from 'drizzle-orm';
import { requireRegisteredAgent } from '../agents/queries.ts';
import { readAgent } from '../agents/read.ts';
import { agents } from '../agents/tables.ts';
import { select, update } from '../db/query.ts';
import { PLANNED_APART } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { loadAndResolveAddresses } from '../mail/addressing.ts';
import { joinParagraphs } from '../mail/markdown.ts';
import { postMessage } from '../mail/post.ts';
import { acknowledgeIfReceived, isCopyOf } from '../mail/receipts.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import { deliveries, messages } from '../mail/tables.ts';
import type { Handler } from '../projects/call.ts';
import { settleLeases } from '../tasks/leases.ts';
import { retire } from './retire.ts';

export const requestShutdown: Handler<'request_shutdown'> = (input, call) =>
  call.write(async (tx) => {
    const addresses = { to: input.to ?? ['all'] };
    const { from, to, warnings } = await loadAndResolveAddresses(tx, input.sender_name, addresses, call.staleSeconds);
    if (to.some(({ name }) => name === HUMAN))
      throw new AgentMailError('invalid_input', 'Only agents can be shut down. Leave human out of "to".');
    const message = await postMessage(tx, {
      from,
      to,
      kind: 'shutdown',
      subject: 'Shutdown requested',
      body_md: joinParagraphs([
        `${from} asks you to shut down.`,
        { quote: input.reason },
        'Save your work, then call acknowledge_shutdown. To go on instead, call it with accept false and a reason.',
      ]).text,
      importance: 'urgent',
      ack_required: true,
    });
    return { ...message, warnings };
  });

export const listShutdowns: Handler<'list_shutdowns'> = async (_input, { db, project }) => ({
  items: await db.query<ShutdownRequest>(sql`
    select distinct on (d.agent_id) (select name from ${agents} where id = d.agent_id) as agent_name,
      m."from", m.id as message_id, m.thread_id, m.created_ts, d.accepted, d.reason
    from (
      select id, "from", thread_id, created_ts from ${messages} where project_id = ${project.id} and kind = 'shutdown'
      order by id desc limit ${LIMITS.shutdownsListed}) m,
      lateral (select * from ${deliveries} where message_id = m.id ${PLANNED_APART}) d
    order by d.agent_id, m.id desc`),
});

/** The shutdown requests that an agent has received, oldest first, each with its answer so far. */
function selectRequests(tx: ProjectWrite, agentId: number) {
  return tx.query(
    select({ id: messages.id, from: messages.from, thread_id: messages.thread_id, accepted: deliveries.accepted })
      .from(messages)
      .innerJoin(deliveries, and(eq(deliveries.message_id, messages.id), eq(deliveries.agent_id, agentId)))
      // The kind is written out and is no parameter, so that a kept plan can use the index of shutdown requests.
      .where(and(eq(messages.project_id, tx.projectId), sql`kind = 'shutdown'`))
      .orderBy(messages.id),
  );
}

export const acknowledgeShutdown: Handler<'acknowledge_shutdown'> = ({ agent_name, accept, reason }, call) =>
  call.write(async (tx) => {
    const [agent] = await Promise.all([requireRegisteredAgent(tx, agent_name), settleLeases(tx)]);
    const requests = await selectRequests(tx, agent.id);
    const latest = requests.at(-1);
    // One that was accepted is spent, so it neither retires an agent that has come back nor can be declined.
    if (!latest || (latest.accepted && !(accept && agent.retired_ts))) {
      throw new AgentMailError(
        'not_found',
        `${agent.name} has no open shutdown request. To leave unasked, call retire_agent.`,
      );
    }
    // An agent that declined may accept once it is done.
    const answered = requests.filter(
      (request) => request.accepted === null || (request === latest && accept && !request.accepted),
    );
    if (answered.length === 0) return readAgent(tx, call, agent.name);

    const ids = answered.map(({ id }) => id);
    await acknowledgeIfReceived(tx, agent.name, ...ids);
    tx.queue(
      update(deliveries)
        .set({ accepted: accept, reason: reason ?? null })
        .where(isCopyOf(agent.id, ids)),
    );
    for (const message_id of ids) tx.emit('shutdown.answered', agent.name, { message_id, accepted: accept });
    const subject = `${agent.name} ${accept ? 'accepted' : 'declined'} the shutdown`;
    await sendSystemMail(
      tx,
      answered.map(({ id, from, thread_id }) => ({
        from: agent.name,
        to: [from],
        subject,
        body: [`${subject}.`, { quote: reason }],
        importance: accept ? 'normal' : 'high',
        thread_id,
        reply_to: id,
      })),
    );
    if (accept) await retire(tx, agent);
    return readAgent(tx, call, agent.name);
  });
