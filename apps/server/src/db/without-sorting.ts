import { sql } from 'drizzle-orm';
import type { Query } from './query.ts';
import type { Session } from './session.ts';

const setSorting = (value: 'on' | 'off') => sql`select set_config('enable_sort', ${value}, true)`;

/**
 * Holds a query to the index that gives its order. A planner that takes a project for small may otherwise read all of
 * its rows for each lookup, and sort them. The session must be in a transaction.
 */
export async function queryWithoutSorting<Row>(session: Session, query: Query<Row>): Promise<Row[]> {
  const [, rows] = await Promise.all([
    session.query(setSorting('off')),
    session.query(query),
    session.query(setSorting('on')),
  ]);
  return rows;
}
