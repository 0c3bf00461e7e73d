import { nameKey } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { livenessInSql, livenessOf, type SeenAgent } from './liveness.ts';
import { agents } from './tables.ts';

export interface Sighting {
  agent: SeenAgent;
  /** All that mail depends on: the agent's id, name and liveness. */
  seenAs: string;
}

/** Agents as this server last saw them. They may have changed since, so what is stored on their word needs `areAsSeen`. */
export class Sightings {
  readonly #staleSeconds: number;
  readonly #latest = new LRUCache<string, Sighting>({ max: 2000 });

  constructor(staleSeconds: number) {
    this.#staleSeconds = staleSeconds;
  }

  remember(seen: SeenAgent[]): void {
    for (const agent of seen) {
      const seenAs = `${agent.id} ${agent.name} ${livenessOf(agent, this.#staleSeconds)}`;
      this.#latest.set(`${agent.project_id} ${agent.name_key}`, { agent, seenAs });
    }
  }

  /** Undefined unless every name has been seen. `all` never has, since no agent may be called that. */
  recall(projectId: number, names: string[]): Sighting[] | undefined {
    const sightings = names.map((name) => this.#latest.get(`${projectId} ${nameKey(name)}`));
    return sightings.every((sighting) => sighting !== undefined) ? sightings : undefined;
  }
}

/** Whether each of the distinct texts `seenAs` is true of one of the agents with these ids. */
export function areAsSeen(projectId: SQL, ids: SQL, seenAs: SQL, staleSeconds: SQL): SQL {
  return sql`cardinality(${seenAs}) = (
    select count(*) filter (
      where project_id = ${projectId} and concat_ws(' ', id, name, ${livenessInSql(staleSeconds)}) = any(${seenAs}))
    from ${agents} where id = any(${ids}))`;
}
