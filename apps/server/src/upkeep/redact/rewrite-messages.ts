import { sql } from 'drizzle-orm';
import { rowsOf } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { selectReceipts } from '../../mail/receipts.ts';
import { wordsOf } from '../../mail/search/words.ts';
import { type MessageRow, messages } from '../../mail/tables.ts';
import { refreshThreadEnds } from '../thread-ends.ts';

/** Stores the messages' new texts, in their rows, in search and in their threads. */
export async function rewriteMessages(tx: ProjectWrite, changed: MessageRow[]): Promise<void> {
  const receipts = await selectReceipts(
    tx,
    changed.map(({ id }) => id),
  );
  const rows = changed.map((message) => {
    const recipients = (receipts.get(message.id) ?? []).map(({ agent_name }) => agent_name);
    return { ...message, words: wordsOf(message, recipients) };
  });
  tx.queue(sql`
    update ${messages} m set subject = n.subject, body_md = n.body_md, options = n.options,
      quoted_texts = n.quoted_texts, words = n.words
    from ${rowsOf(messages, rows)} n where m.id = n.id`);
  refreshThreadEnds(tx, [...new Set(rows.map(({ thread_id }) => thread_id))]);
  for (const { id: message_id, thread_id } of rows) tx.emit('message.redacted', null, { message_id, thread_id });
}
