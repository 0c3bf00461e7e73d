import { AgentMailError, HUMAN, isEveryone, nameKey, quote } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { distance } from 'fastest-levenshtein';
import { one, type Session } from '../db/session.ts';
import { assign, texts } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { SEEN_AGENT, type SeenAgent } from './liveness.ts';
import { type AgentRow, agents } from './tables.ts';

const SUGGESTIONS = 3;

export async function unknownAgents(session: Session, projectId: number, unknown: string[]): Promise<AgentMailError> {
  const known = await session.query<{ name: string }>(sql`select name from ${agents} where project_id = ${projectId}`);
  const nearestTo = (name: string) =>
    known
      .map((agent) => ({ ...agent, edits: distance(nameKey(name), nameKey(agent.name)) }))
      .sort((a, b) => a.edits - b.edits)
      .slice(0, SUGGESTIONS)
      .map((agent) => agent.name);
  const shown = unknown.slice(0, 5);
  const nearest = [...new Set(shown.flatMap(nearestTo))];
  return new AgentMailError(
    'agent_not_found',
    `Agent not found: ${shown.map(quote).join(', ')}. The nearest names are ${nearest.join(', ')}. Correct the name, or have it call register_agent first.`,
    { unknown, nearest },
  );
}

/** Some of a project's agents, read in one query and found by any spelling of their names. */
export class Roster {
  readonly #session: Session;
  readonly #projectId: number;
  readonly #byKey: Map<string, SeenAgent>;

  constructor(session: Session, projectId: number, rows: SeenAgent[]) {
    this.#session = session;
    this.#projectId = projectId;
    this.#byKey = new Map(rows.map((row) => [row.name_key, row]));
  }

  /** Loads the named agents, or the whole project if `all` is among the names. */
  static async load(session: Session, projectId: number, names: string[]): Promise<Roster> {
    const rows = await session.query<SeenAgent>(
      names.some(isEveryone)
        ? sql`select ${SEEN_AGENT} from ${agents} where project_id = ${projectId} order by id`
        : sql`select ${SEEN_AGENT} from ${agents} where project_id = ${projectId} and name_key = any(${texts(names.map(nameKey))})`,
    );
    return new Roster(session, projectId, rows);
  }

  get agents(): SeenAgent[] {
    return [...this.#byKey.values()];
  }

  find(name: string): SeenAgent | undefined {
    return this.#byKey.get(nameKey(name));
  }

  async require(name: string): Promise<SeenAgent> {
    const agent = this.find(name);
    if (!agent) throw await unknownAgents(this.#session, this.#projectId, [name]);
    return agent;
  }

  /** The agents that a list of addresses means, with `all` as everyone but the sender and the retired. */
  async expand(names: string[], sender: string): Promise<SeenAgent[]> {
    if (names.length === 0) return [];
    const unknown = names.filter((name) => !isEveryone(name) && !this.find(name));
    if (unknown.length > 0) throw await unknownAgents(this.#session, this.#projectId, [...new Set(unknown)]);
    const everyone = () =>
      this.agents.filter(({ name, retired_ts }) => !retired_ts && name !== sender && name !== HUMAN);
    return [...new Set([...new Set(names.map(nameKey))].flatMap((name) => this.find(name) ?? everyone()))];
  }
}

export async function requireAgent(session: Session, projectId: number, name: string): Promise<SeenAgent> {
  return (await Roster.load(session, projectId, [name])).require(name);
}

/** An agent that may take files and work. */
export async function requireWorkingAgent(tx: ProjectWrite, name: string): Promise<SeenAgent> {
  const agent = await requireAgent(tx, tx.projectId, name);
  if (!agent.retired_ts) return agent;
  throw new AgentMailError(
    'forbidden',
    `${agent.name} is retired. Call register_agent with that name to bring it back.`,
  );
}

/** An agent with a state and a life of its own, which the person is not. */
export async function requireRegisteredAgent(tx: ProjectWrite, name: string): Promise<SeenAgent> {
  const agent = await requireAgent(tx, tx.projectId, name);
  if (agent.name !== HUMAN) return agent;
  throw new AgentMailError('invalid_input', 'human is a person and has no status. Name a registered agent.');
}

export function updateAgent(tx: ProjectWrite, id: number, values: Partial<AgentRow>): Promise<SeenAgent> {
  return one(tx.query(sql`update ${agents} set ${assign(agents, values)} where id = ${id} returning ${SEEN_AGENT}`));
}

/** The values that mark an agent as heard from just now. */
export function activeAt(tx: ProjectWrite): Partial<AgentRow> {
  return { last_active_ts: tx.now, stale_announced: false };
}

export function insertAgent(tx: ProjectWrite, name: string): void {
  tx.write(sql`
    insert into ${agents} (project_id, name, name_key, inception_ts, last_active_ts, state_ts)
    values (${tx.projectId}, ${name}, ${nameKey(name)}, ${tx.now}, ${tx.now}, ${tx.now})`);
}
