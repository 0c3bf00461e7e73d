import { type Agent, HUMAN, type Instant, type Liveness } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { AgentRow } from './tables.ts';

/** An agent's row, with the database's time of reading. */
export type SeenAgent = AgentRow & { seen_ts: Instant };

export const SEEN_AGENT = sql.raw('*, clock_timestamp() as seen_ts');

export function livenessOf(agent: SeenAgent, staleSeconds: number): Liveness {
  if (agent.retired_ts) return 'retired';
  // Waiting for a person is no silence.
  if (agent.state === 'hil' || agent.name === HUMAN) return 'active';
  return Date.parse(agent.seen_ts) - Date.parse(agent.last_active_ts) >= staleSeconds * 1000 ? 'stale' : 'active';
}

export function livenessInSql(staleSeconds: SQL): SQL {
  return sql`case when retired_ts is not null then 'retired' when state = 'hil' or name = 'human' then 'active'
    when last_active_ts <= clock_timestamp() - make_interval(secs => ${staleSeconds}) then 'stale' else 'active' end`;
}

/** The same rule, for stale agents that nobody has been told about yet. It matches a partial index. */
export function newlyStale(staleSeconds: number): SQL {
  return sql`retired_ts is null and not stale_announced and state <> 'hil' and name <> 'human'
    and last_active_ts < statement_timestamp() - make_interval(secs => ${staleSeconds})`;
}

export function presentAgent(agent: SeenAgent, staleSeconds: number): Agent {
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
    stage: agent.stage,
    turn_count: agent.turn_count,
    liveness: livenessOf(agent, staleSeconds),
    unread_count: agent.unread_count,
    inception_ts: agent.inception_ts,
    last_active_ts: agent.last_active_ts,
  };
}
