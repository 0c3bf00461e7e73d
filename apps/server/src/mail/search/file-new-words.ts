import { sql } from 'drizzle-orm';
import type { Session } from '../../db/session.ts';

/**
 * New words wait in the index's pending list, which every search reads whole. Left to Postgres, the send that fills
 * the list files them all while it holds its project's lock. Only the index's owner may do it here instead.
 */
export async function fileNewWords(session: Session): Promise<void> {
  await session.query(sql`
    select gin_clean_pending_list(oid) from pg_class
    where oid = 'agent_mail.messages_by_word'::regclass and pg_has_role(relowner, 'usage')`);
}
