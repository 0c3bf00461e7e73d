import { REDACTED } from '@agent-mail/protocol';
import { eq, sql } from 'drizzle-orm';
import { selectAll } from '../../db/query.ts';
import { one } from '../../db/session.ts';
import { integers, isAnyOf } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { requireMessage } from '../../mail/messages.ts';
import { replySubject } from '../../mail/reply.ts';
import { type MessageRow, messages } from '../../mail/tables.ts';
import { rereadNotifications } from '../../notifications/record.ts';
import type { Handler } from '../../projects/call.ts';
import { redactDefaults } from './defaults.ts';
import { findSameQuotes, redactSources } from './quotes.ts';
import { rewriteMessages } from './rewrite-messages.ts';
import { redactStoredResults } from './stored-results.ts';

/** Bounds the bodies that are in memory at once. */
const REPLIES_AT_ONCE = 100;

const isRedacted = ({ subject, body_md, options }: MessageRow) =>
  subject === REDACTED && body_md === REDACTED && !options?.length;

/** The replies, and replies to those, that took over the message's subject. A pruned link does not end the chain. */
async function findRepliesWithSubject(tx: ProjectWrite, { id, thread_id, subject }: MessageRow): Promise<number[]> {
  const replies = await tx.query<{ id: number; reply_to: number; orphan: boolean }>(sql`
    select id, reply_to, not exists(select from ${messages} where id = m.reply_to) as orphan from ${messages} m
    where project_id = ${tx.projectId} and thread_id = ${thread_id} and id > ${id} and reply_to >= ${id}
      and subject in (${subject}, ${replySubject(subject)}) order by id`);
  const chain = new Set([id]);
  for (const reply of replies) if (reply.orphan || chain.has(reply.reply_to)) chain.add(reply.id);
  return [...chain].slice(1);
}

export const redactMessage: Handler<'redact_message'> = ({ message_id }, call) =>
  call.write(async (tx) => {
    await requireMessage(tx, tx.projectId, message_id);
    const message = await one(tx.query(selectAll().from(messages).where(eq(messages.id, message_id))));
    if (isRedacted(message)) return { redacted_ids: [message_id], retitled_ids: [] };

    const withSameText = [message, ...(await findSameQuotes(tx, message))];
    const defaults = await redactDefaults(tx, withSameText);
    const toRedact = [...withSameText, ...defaults.mails];
    const replyIds = await Promise.all(toRedact.map((row) => findRepliesWithSubject(tx, row)));
    const redacted_ids = toRedact.map(({ id }) => id);
    const retitled_ids = [...new Set(replyIds.flat())].filter((id) => !redacted_ids.includes(id));

    const blanked = toRedact.map((row) => ({
      ...row,
      subject: REDACTED,
      body_md: REDACTED,
      options: row.options && [],
      quoted_texts: null,
    }));
    const reported = [...(message.quoted_texts ?? []), ...defaults.texts, ...(await redactSources(tx, message))];
    await rewriteMessages(tx, blanked);
    await redactStoredResults(tx, blanked, reported);
    for (let start = 0; start < retitled_ids.length; start += REPLIES_AT_ONCE) {
      const ids = integers(retitled_ids.slice(start, start + REPLIES_AT_ONCE));
      const replies = await tx.query(selectAll().from(messages).where(isAnyOf(messages.id, ids)).orderBy(messages.id));
      const retitled = replies.map((reply) => ({ ...reply, subject: replySubject(REDACTED) }));
      await rewriteMessages(tx, retitled);
      await redactStoredResults(tx, retitled, []);
    }
    rereadNotifications(tx);
    return { redacted_ids, retitled_ids };
  });
