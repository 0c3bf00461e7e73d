import { AgentMailError, HUMAN, nameKey, quote } from '@agent-mail/protocol';
import { and, eq, sql } from 'drizzle-orm';
import { distance } from 'fastest-levenshtein';
import { insertInto, prepare, select, selectAll, update } from '../db/query.ts';
import { one, type Session } from '../db/session.ts';
import { isAnyOf, texts } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type AgentRow, agents } from './tables.ts';

const SUGGESTIONS = 3;

export async function nearestAgentNames(session: Session, projectId: number, names: string[]): Promise<string[]> {
  const known = await session.query(select({ name: agents.name }).from(agents).where(eq(agents.project_id, projectId)));
  const nearestTo = (name: string) =>
    known
      .map((agent) => ({ ...agent, edits: distance(nameKey(name), nameKey(agent.name)) }))
      .sort((a, b) => a.edits - b.edits)
      .slice(0, SUGGESTIONS)
      .map((agent) => agent.name);
  return [...new Set(names.flatMap(nearestTo))];
}

export async function unknownAgentsError(
  session: Session,
  projectId: number,
  unknown: string[],
): Promise<AgentMailError> {
  const shown = unknown.slice(0, 5);
  const nearest = await nearestAgentNames(session, projectId, shown);
  return new AgentMailError(
    'agent_not_found',
    `Agent not found: ${shown.map(quote).join(', ')}. The nearest names are ${nearest.join(', ')}. Correct the name, or have it call register_agent first.`,
    { unknown, nearest },
  );
}

/** The condition of a prepared query that takes `projectId` and `nameKeys`. */
export const HAS_ONE_OF_THE_NAMES = and(
  eq(agents.project_id, sql.placeholder('projectId')),
  isAnyOf(agents.name_key, texts(sql.placeholder('nameKeys'))),
);

const agentsNamed = prepare(selectAll().from(agents).where(HAS_ONE_OF_THE_NAMES));

/** Those of the names that are agents', in any spelling. */
export function findAgents(session: Session, projectId: number, names: string[]): Promise<AgentRow[]> {
  return session.query(agentsNamed({ projectId, nameKeys: names.map(nameKey) }));
}

export async function requireAgent(session: Session, projectId: number, name: string): Promise<AgentRow> {
  const [agent] = await findAgents(session, projectId, [name]);
  if (!agent) throw await unknownAgentsError(session, projectId, [name]);
  return agent;
}

/** An agent that may take files and work. */
export async function requireWorkingAgent(tx: ProjectWrite, name: string): Promise<AgentRow> {
  const agent = await requireAgent(tx, tx.projectId, name);
  if (!agent.retired_ts) return agent;
  throw new AgentMailError(
    'forbidden',
    `${agent.name} is retired. Call register_agent with that name to bring it back.`,
  );
}

/** Any agent but `human`, who has an inbox and no state. */
export async function requireRegisteredAgent(tx: ProjectWrite, name: string): Promise<AgentRow> {
  const agent = await requireAgent(tx, tx.projectId, name);
  if (agent.name !== HUMAN) return agent;
  throw new AgentMailError('invalid_input', 'human is a person and has no status. Name a registered agent.');
}

/** Values that are undefined stay as they are. */
export function updateAgent(tx: ProjectWrite, id: number, values: Partial<AgentRow>): Promise<AgentRow> {
  return one(tx.query(update(agents).set(values).where(eq(agents.id, id)).returning()));
}

/** The values that mark an agent as heard from just now. */
export function activeNow(tx: ProjectWrite): Partial<AgentRow> {
  return { last_active_ts: tx.now, stale_announced: false };
}

export function insertAgent(tx: ProjectWrite, name: string): void {
  const times = { inception_ts: tx.now, last_active_ts: tx.now, state_ts: tx.now };
  tx.queue(insertInto(agents).values({ project_id: tx.projectId, name, name_key: nameKey(name), ...times }));
}
