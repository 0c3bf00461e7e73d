import { AgentMailError, HUMAN } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { presentAgent } from '../agents/liveness.ts';
import { requireAgent, requireRegisteredAgent } from '../agents/roster.ts';
import type { Handler } from '../call.ts';
import { integers } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { postMessage } from '../mail/post.ts';
import { acknowledgeIfReceived } from '../mail/receipts.ts';
import { loadAddressed } from '../mail/send.ts';
import { blockQuote, paragraphs, sendSystemMail } from '../mail/system-mail.ts';
import { deliveries, messages } from '../mail/tables.ts';
import { retire } from './retire.ts';

export const requestShutdown: Handler<'request_shutdown'> = (input, call) =>
  call.write(async (tx) => {
    const { from, to, warnings } = await loadAddressed(tx, call, input.sender_name, { to: input.to ?? ['all'] });
    if (to.some(({ name }) => name === HUMAN))
      throw new AgentMailError('invalid_input', 'Only agents can be shut down. Leave human out of "to".');
    const message = await postMessage(tx, {
      from,
      to,
      kind: 'shutdown',
      subject: 'Shutdown requested',
      body_md: paragraphs(
        `${from} asks you to shut down.`,
        input.reason && blockQuote(input.reason),
        'Save your work, then call acknowledge_shutdown. To go on instead, call it with accept false and a reason.',
      ),
      importance: 'urgent',
      ack_required: true,
    });
    return { ...message, warnings };
  });

interface Request {
  id: number;
  from: string;
  thread_id: string;
  accepted: boolean | null;
}

function selectRequests(tx: ProjectWrite, agentId: number): Promise<Request[]> {
  return tx.query(sql`
    select m.id, m."from", m.thread_id, d.accepted
    from ${messages} m join ${deliveries} d on d.message_id = m.id and d.agent_id = ${agentId}
    where m.project_id = ${tx.projectId} and m.kind = 'shutdown' order by m.id`);
}

export const acknowledgeShutdown: Handler<'acknowledge_shutdown'> = ({ agent_name, accept, reason }, call) =>
  call.write(async (tx) => {
    const agent = await requireRegisteredAgent(tx, agent_name);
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
    if (answered.length === 0) return presentAgent(agent, call.staleSeconds);

    const ids = answered.map(({ id }) => id);
    await acknowledgeIfReceived(tx, agent.name, ...ids);
    tx.write(sql`
      update ${deliveries} set accepted = ${accept}, reason = ${reason ?? null}
      where agent_id = ${agent.id} and message_id = any(${integers(ids)})`);
    for (const message_id of ids) tx.emit('shutdown.answered', agent.name, { message_id, accepted: accept });
    const subject = `${agent.name} ${accept ? 'accepted' : 'declined'} the shutdown`;
    await sendSystemMail(
      tx,
      answered.map(({ id, from, thread_id }) => ({
        from: agent.name,
        to: [from],
        subject,
        body: paragraphs(`${subject}.`, reason && blockQuote(reason)),
        importance: accept ? 'normal' : 'high',
        thread_id,
        reply_to: id,
      })),
    );
    const after = await requireAgent(tx, tx.projectId, agent.name);
    return presentAgent(accept ? await retire(tx, after) : after, call.staleSeconds);
  });
