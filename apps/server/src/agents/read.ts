import { type Agent, HUMAN, type Liveness, nameKey } from '@agent-mail/protocol';
import { and, eq, getTableColumns, gt, isNull, ne, type SQL, sql } from 'drizzle-orm';
import { select } from '../db/query.ts';
import { type Session, toPage } from '../db/session.ts';
import { asBigint, PLANNED_APART } from '../db/sql.ts';
import type { Call, Handler } from '../projects/call.ts';
import { livenessColumn } from './liveness.ts';
import { unknownAgentsError } from './queries.ts';
import { type AgentRow, agents } from './tables.ts';

export type AgentWithLiveness = AgentRow & { liveness: Liveness; task_id: number | null };

const NOT_HUMAN = ne(agents.name, HUMAN);
const NOT_RETIRED = isNull(agents.retired_ts);

// Tasks are a later layer, so their table is named here and not imported.
const HELD_TASK = sql<number | null>`(
  select min(id) from (
    select id from agent_mail.tasks held
    where held.project_id = agents.project_id and owner = agents.name and status = 'in_progress'
      and lease_expires_ts > statement_timestamp() ${PLANNED_APART}) own)`;

function agentsWhere({ project, staleSeconds }: Call, ...conditions: (SQL | undefined)[]) {
  return select({ ...getTableColumns(agents), liveness: livenessColumn(staleSeconds), task_id: HELD_TASK })
    .from(agents)
    .where(and(eq(agents.project_id, project.id), ...conditions))
    .orderBy(agents.id);
}

export function presentAgent(agent: AgentWithLiveness): Agent {
  return {
    id: agent.id,
    name: agent.name,
    program: agent.program,
    model: agent.model,
    task_description: agent.task_description,
    role: agent.role,
    supervisor: agent.supervisor,
    state: agent.state,
    reason: agent.reason,
    ...(agent.error !== null && { error: agent.error }),
    stage: agent.stage,
    turn_count: agent.turn_count,
    task_id: agent.task_id,
    liveness: agent.liveness,
    unread_count: agent.unread_count,
    inception_ts: agent.inception_ts,
    last_active_ts: agent.last_active_ts,
  };
}

/** An agent of the call's project, as callers see it. */
export async function readAgent(session: Session, call: Call, name: string): Promise<Agent> {
  const [agent] = await session.query(agentsWhere(call, eq(agents.name_key, nameKey(name))));
  if (!agent) throw await unknownAgentsError(session, call.project.id, [name]);
  return presentAgent(agent);
}

export function selectUnretiredAgents(call: Call): Promise<AgentWithLiveness[]> {
  return call.db.query(agentsWhere(call, NOT_HUMAN, NOT_RETIRED));
}

export const listAgents: Handler<'list_agents'> = async ({ include_retired, after_id = 0, limit }, call) => {
  const wanted = [NOT_HUMAN, gt(agents.id, asBigint(after_id)), include_retired ? undefined : NOT_RETIRED];
  const rows = await call.db.query(agentsWhere(call, ...wanted).limit(limit + 1));
  return toPage(rows.map(presentAgent), limit);
};
