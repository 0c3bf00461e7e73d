import type { ProjectEvent } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';
import { andIf, integers, texts } from '../db/sql.ts';
import { events, projectLogs } from './tables.ts';

export async function latestCursors(session: Session, projectIds: number[]): Promise<Map<number, number>> {
  const rows = await session.query<{ project_id: number; cursor: number }>(sql`
    select project_id, cursor from ${projectLogs} where project_id = any(${integers(projectIds)})`);
  return new Map(rows.map((row) => [row.project_id, row.cursor]));
}

export async function latestCursor(session: Session, projectId: number): Promise<number> {
  return (await latestCursors(session, [projectId])).get(projectId) ?? 0;
}

export interface EventRange {
  after: number;
  through?: number;
  limit: number;
  types?: string[];
  /** In lower case. */
  agent?: string;
}

export function selectEvents(session: Session, projectId: number, range: EventRange): Promise<ProjectEvent[]> {
  return session.query(sql`
    select cursor, type, agent_name, ts, data from ${events}
    where project_id = ${projectId} and cursor > ${range.after}
      ${andIf(range.through, sql`cursor <= ${range.through}`)}
      ${andIf(range.types, sql`type = any(${texts(range.types ?? [])})`)}
      ${andIf(range.agent, sql`lower(agent_name collate "C") = ${range.agent}`)}
    order by cursor limit ${range.limit}`);
}
