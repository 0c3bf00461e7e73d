import type { Instant } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { one, type Session } from './session.ts';

/** The database's clock, for a read. A write has `tx.now`. */
export async function selectNow(session: Session): Promise<Instant> {
  return (await one(session.query<{ now: Instant }>(sql`select statement_timestamp() as now`))).now;
}
