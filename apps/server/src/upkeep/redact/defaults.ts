import { REDACTED } from '@agent-mail/protocol';
import { and, eq, isNotNull } from 'drizzle-orm';
import { selectAll, update } from '../../db/query.ts';
import { integers, isAnyOf } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { isDefaultAnswer } from '../../mail/messages.ts';
import { type MessageRow, messages, questions } from '../../mail/tables.ts';

/**
 * A default answer goes with its question, and with the mail that gave it. Returns what the defaults were, and the
 * mail that gave one of them and is not among `redacted` yet.
 */
export async function redactDefaults(tx: ProjectWrite, redacted: MessageRow[]) {
  const questionIds = redacted.flatMap((row) => (isDefaultAnswer(row) ? (row.reply_to ?? []) : row.id));
  const hasDefault = and(
    eq(questions.project_id, tx.projectId),
    isAnyOf(questions.message_id, integers(questionIds)),
    isNotNull(questions.default_answer),
  );
  const found = await tx.query(selectAll().from(questions).where(hasDefault));
  tx.queue(update(questions).set({ default_answer: REDACTED }).where(hasDefault));
  const mailIds = found
    .flatMap(({ status, answer_message_id }) => (status === 'defaulted' ? (answer_message_id ?? []) : []))
    .filter((id) => !redacted.some((row) => row.id === id));
  return {
    texts: found.flatMap(({ default_answer }) => default_answer ?? []),
    mails: await tx.query(
      selectAll()
        .from(messages)
        .where(isAnyOf(messages.id, integers(mailIds)))
        .orderBy(messages.id),
    ),
  };
}
