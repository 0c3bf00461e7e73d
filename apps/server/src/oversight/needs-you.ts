/**
 * How many things need a person in each project. Every open inbox asks every few seconds, and counting costs as much
 * as a project's status. So a count is kept until its project changes.
 */
import { countNeedsYou, LIMITS, type Project } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { isStale } from '../agents/liveness.ts';
import { selectUnretiredAgents } from '../agents/read.ts';
import { agents } from '../agents/tables.ts';
import { integers, isAnyOf } from '../db/sql.ts';
import { projectLogs } from '../events/tables.ts';
import { giveWay } from '../give-way.ts';
import { selectUnreadOfHuman } from '../mail/inbox.ts';
import type { Call, ServerCall, ServerHandler } from '../projects/call.ts';
import { listProjects } from '../projects/read.ts';
import { listAttention } from './attention.ts';

/** All attention items, and the person's unread mail. */
export async function readWhatMayNeedYou(call: Call) {
  const [roster, unread] = await Promise.all([
    selectUnretiredAgents(call),
    selectUnreadOfHuman(call.db, call.project.id),
  ]);
  return { attention: await listAttention(call, roster), unread };
}

/** For each project, a text that changes with every event, and when an agent goes stale or comes back. */
async function selectVersions({ db, staleSeconds }: ServerCall, projects: Project[]): Promise<Map<number, string>> {
  const rows = await db.query<{ id: number; version: string }>(sql`
    select project_id as id, concat_ws(' ', cursor,
      (select count(*) from ${agents} where project_id = log.project_id and ${isStale(staleSeconds)})) as version
    from ${projectLogs} log where not deleted and ${isAnyOf(sql`project_id`, integers(projects.map(({ id }) => id)))}`);
  return new Map(rows.map(({ id, version }) => [id, version]));
}

export class NeedsYouCounts {
  readonly #known: LRUCache<number, { version: string; count: number }>;

  constructor(keptMs: number) {
    this.#known = new LRUCache({ max: 10_000, ttl: keptMs });
  }

  /** One project after another, so that a long list takes no more connections than one status does. */
  async addTo(call: ServerCall, projects: Project[]): Promise<(Project & { needs_you: number })[]> {
    const versions = await selectVersions(call, projects);
    const counted = [];
    for (const record of projects) {
      const version = versions.get(record.id);
      const needs_you = version === undefined ? 0 : await this.#count(call, record, version);
      counted.push({ ...record, needs_you });
    }
    return counted;
  }

  async #count(call: ServerCall, record: Project, version: string): Promise<number> {
    const known = this.#known.get(record.id);
    if (known?.version === version) return known.count;
    await giveWay();
    const location = { roots: record.roots, subfolder: '' };
    const { attention, unread } = await readWhatMayNeedYou(call.inProject({ id: record.id, record, location }));
    const count = countNeedsYou(attention, unread);
    this.#known.set(record.id, { version, count });
    return count;
  }
}

export const listProjectsWithCounts: ServerHandler<'list_projects', { needsYou: NeedsYouCounts }> = async (
  input,
  call,
) => {
  if (!input.include_needs_you) return listProjects(input, call);
  const page = await listProjects({ ...input, limit: Math.min(input.limit, LIMITS.countedProjects) }, call);
  return { ...page, items: await call.needsYou.addTo(call, page.items) };
};
