import { nameKey } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { requireAgent } from '../agents/roster.ts';
import { agents } from '../agents/tables.ts';
import type { Services } from '../call.ts';
import { renewLeases } from '../tasks/leases.ts';
import { tasks } from '../tasks/tables.ts';

/** Notes that agents are alive. Each clock is wound at most every tenth of its span, so most calls write nothing. */
export class Activity {
  readonly #services: Services;
  readonly #notedAt = new LRUCache<string, number>({ max: 10_000 });
  readonly #shortestLeases = new LRUCache<number, { readAt: number; seconds: Promise<number> }>({ max: 10_000 });

  constructor(services: Services) {
    this.#services = services;
  }

  /** A name that is no agent's is passed over: the call itself will say so. */
  async note(projectId: number, agentName: string): Promise<void> {
    const key = nameKey(agentName);
    const { db, writer, staleSeconds, activityQuietMs } = this.#services;
    const notedAt = this.#notedAt.get(`${projectId} ${key}`);
    if (notedAt !== undefined && activityQuietMs > 0) {
      // Within a hundredth of the project's shortest span, an agent's calls cost no query of their own.
      const agoMs = performance.now() - notedAt;
      if (agoMs < activityQuietMs) return;
      if (agoMs < staleSeconds * 10 && agoMs < (await this.#shortestLease(projectId)) * 10) return;
    }
    this.#notedAt.set(`${projectId} ${key}`, performance.now());

    const leasesDue = await db.query(sql`
      with noted as (
        update ${agents} set last_active_ts = clock_timestamp(), stale_announced = false
        where project_id = ${projectId} and name_key = ${key}
          and last_active_ts < statement_timestamp() - make_interval(secs => ${staleSeconds / 10}))
      select t.id from ${agents} a join ${tasks} t on t.project_id = a.project_id and t.owner = a.name
      where a.project_id = ${projectId} and a.name_key = ${key} and t.status = 'in_progress'
        and t.lease_expires_ts - statement_timestamp() between '0 s' and make_interval(secs => t.lease_seconds * 0.9)`);
    if (leasesDue.length === 0) return;
    await writer.write(projectId, async (tx) => renewLeases(tx, await requireAgent(tx, projectId, agentName)));
  }

  /** In seconds. One query serves all the project's agents, and is repeated in time for a lease taken on another server. */
  #shortestLease(projectId: number): Promise<number> {
    const { db, activityQuietMs } = this.#services;
    const known = this.#shortestLeases.get(projectId);
    if (known && performance.now() - known.readAt < activityQuietMs) return known.seconds;
    const seconds = db
      .query<{ seconds: number | null }>(
        sql`select min(lease_seconds) as seconds from ${tasks} where project_id = ${projectId} and status = 'in_progress'`,
      )
      .then(([row]) => row?.seconds ?? Number.POSITIVE_INFINITY);
    this.#shortestLeases.set(projectId, { readAt: performance.now(), seconds });
    return seconds;
  }
}
