/** One task may have megabytes of paths or a thousand dependencies, so a number of rows alone bounds no page or step. */

import { type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';

/** How much a page holds. `size` is that of one of its rows. */
export interface Room {
  size: SQL;
  most: number;
}

export const PATH_BYTES = sql`pg_column_size(paths) + coalesce(pg_column_size(also_covers), 0)`;

/** The column that the two rooms below need. */
export const DEPENDENCY_COUNT = sql`coalesce(cardinality(depends_on), 0) as dependency_count`;

/** Any change to a task's row writes an index entry for each of its dependencies. */
export const ROOM_TO_CHANGE: Room = { size: sql`dependency_count`, most: 5000 };

/** For tasks whose paths are compared under the project's lock, and that are then changed: 500 of one file each. */
export const ROOM_TO_COMPARE: Room = { size: sql`${PATH_BYTES} + 6 * dependency_count`, most: 32 * 1024 };

/** The first rows of a query, in an order without ties, until they fill the room. If it has any, at least one. */
export const fitting = (query: SQLWrapper, { size, most }: Room, order: SQL): SQL => sql`
  select * from (
    select *, count(*) over () as found, sum(${size}) over (order by ${order}) - (${size}) as size_before
    from (${query.getSQL()}) page) sized
  where size_before < ${most} order by ${order}`;

export async function selectFitting<Row>(
  session: Session,
  query: SQLWrapper & { _: { result?: Row[]; brand?: string } },
  room: Room,
  order: SQL = sql`id`,
): Promise<{ rows: Row[]; isCut: boolean }> {
  const rows = await session.query<Row & { size_before: number; found: number }>(fitting(query, room, order));
  return {
    rows: rows.map(({ size_before: _size, found: _found, ...row }) => row as Row),
    isCut: rows.length < (rows[0]?.found ?? 0),
  };
}
