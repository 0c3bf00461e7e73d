import { sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';
import { equalsAsRange, texts } from '../db/sql.ts';
import { queryWithoutSorting } from '../db/without-sorting.ts';
import { tasks } from './tables.ts';

/** The ids of the tasks that have these keys. The session must be in a transaction. */
export async function findKeys(session: Session, projectId: number, keys: string[]): Promise<Map<string, number>> {
  if (keys.length === 0) return new Map();
  const query = sql`
    select found.* from unnest(${texts(keys)}) wanted, lateral (
      select key, id from ${tasks} where project_id = ${projectId} and ${equalsAsRange(sql`key`, sql`wanted`)}
      order by key limit 1) found`;
  const rows = await queryWithoutSorting<{ key: string; id: number }>(session, query);
  return new Map(rows.map(({ key, id }) => [key, id]));
}
