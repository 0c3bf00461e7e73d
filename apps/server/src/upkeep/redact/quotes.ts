/**
 * The server words some mail around an agent's text: a reason, an error, a result or a note. That text is also stored
 * where it was reported, and may be quoted in a second message. A message's `quoted_texts` lead to those places.
 */

import { REDACTED, SYSTEM } from '@agent-mail/protocol';
import { and, eq, isNull, ne, type SQL, sql } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import { agents } from '../../agents/tables.ts';
import { selectAll } from '../../db/query.ts';
import { texts } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { deliveries, type MessageRow, messages } from '../../mail/tables.ts';
import { progress } from '../../oversight/tables.ts';
import { reservations } from '../../reservations/tables.ts';
import { attempts, tasks } from '../../tasks/tables.ts';

/** What `String.prototype.trim` removes, as quoting does. */
const BLANKS =
  '\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff';

/**
 * The other messages about the same task, or else of the same agent, that quote one of the same texts. The rest of the
 * server's own mail stands alone, since the same words there may be those of different agents.
 */
export async function findSameQuotes(tx: ProjectWrite, message: MessageRow): Promise<MessageRow[]> {
  const { quoted_texts: quotes, quoted_task_id: taskId } = message;
  if (!quotes || (taskId === null && message.from === SYSTEM)) return [];
  const quotesTheSame = and(
    eq(messages.project_id, tx.projectId),
    taskId === null
      ? and(eq(messages.from, message.from), isNull(messages.quoted_task_id))
      : eq(messages.quoted_task_id, taskId),
    ne(messages.id, message.id),
    sql`${messages.quoted_texts} && ${texts(quotes)}`,
  );
  return tx.query(selectAll().from(messages).where(quotesTheSame).orderBy(messages.id));
}

async function blank(tx: ProjectWrite, column: PgColumn, where: SQL): Promise<string[]> {
  const name = sql.identifier(column.name);
  const rows = await tx.query<{ text: string }>(sql`
    with found as (select ${name} as text from ${column.table} where ${where} and ${name} is not null),
    blanked as (update ${column.table} set ${name} = ${REDACTED} where ${where} and ${name} is not null)
    select distinct text from found`);
  return rows.map(({ text }) => text);
}

/** Redacts the fields that the quotes were taken from, and returns what they held. */
export async function redactSources(tx: ProjectWrite, message: MessageRow): Promise<string[]> {
  const { quoted_texts: quotes, quoted_task_id: taskId } = message;
  if (!quotes) return [];
  const inProject = sql`project_id = ${tx.projectId}`;
  const sender = sql`(select id from ${agents} where ${inProject} and name = ${message.from})`;
  // A long text is quoted by its start and an ellipsis.
  const blankQuoted = (column: PgColumn, where: SQL) =>
    blank(
      tx,
      column,
      sql`${where} and exists(
        select from unnest(${texts(quotes)}) q where btrim(${column}, ${BLANKS}) = q
          or (right(q, 1) = '…' and starts_with(ltrim(${column}, ${BLANKS}), left(q, -1))))`,
    );

  const blanked = taskId
    ? [
        blankQuoted(tasks.result, sql`${inProject} and id = ${taskId}`),
        blankQuoted(tasks.error, sql`${inProject} and id = ${taskId}`),
        blankQuoted(tasks.note, sql`${inProject} and id = ${taskId}`),
        ...[attempts.result, attempts.error, attempts.review_note, attempts.reopen_note].map((column) =>
          blankQuoted(column, sql`${inProject} and task_id = ${taskId}`),
        ),
        blankQuoted(reservations.note, sql`${inProject} and task_id = ${taskId}`),
        blank(tx, reservations.note, sql`${inProject} and task_id = ${taskId} and agent_name = ${message.from}`),
      ]
    : [
        blankQuoted(agents.reason, sql`id = ${sender}`),
        blankQuoted(agents.error, sql`id = ${sender}`),
        blankQuoted(progress.error, sql`agent_id = ${sender}`),
        blankQuoted(deliveries.reason, sql`agent_id = ${sender} and reason is not null`),
        blankQuoted(reservations.note, sql`${inProject} and agent_name = any(${texts(message.to)})`),
      ];
  return (await Promise.all(blanked)).flat();
}
