import { sql } from 'drizzle-orm';
import type { Handler } from '../call.ts';
import { type Session, toPage } from '../db/session.ts';
import { presentAgent, SEEN_AGENT, type SeenAgent } from './liveness.ts';
import { agents } from './tables.ts';

interface AgentFilter {
  include_retired?: boolean;
  after_id?: number;
  limit?: number;
}

export function selectAgents(session: Session, projectId: number, filter: AgentFilter): Promise<SeenAgent[]> {
  return session.query(sql`
    select ${SEEN_AGENT} from ${agents}
    where project_id = ${projectId} and name <> 'human' and id > ${filter.after_id ?? 0}::bigint
      and (${filter.include_retired ?? false} or retired_ts is null)
    order by id limit ${filter.limit ?? null}`);
}

export const listAgents: Handler<'list_agents'> = async (input, call) => {
  const rows = await selectAgents(call.db, call.project.id, { ...input, limit: input.limit + 1 });
  return toPage(
    rows.map((row) => presentAgent(row, call.staleSeconds)),
    input.limit,
  );
};
