/**
 * The server words some mail around an agent's text: a reason, an error, a result or a note. That text is also stored
 * where it was reported, and may be quoted in a second message. This finds those places from the mail.
 */
import { REDACTED } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import { agents } from '../../agents/tables.ts';
import { texts } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import { findQuestion } from '../../mail/questions.ts';
import { blockQuote } from '../../mail/system-mail.ts';
import { deliveries, type MessageRow, messages, questions } from '../../mail/tables.ts';
import { progress } from '../../oversight/tables.ts';
import { reservations } from '../../reservations/tables.ts';
import { tasks } from '../../tasks/tables.ts';

/** What `String.prototype.trim` removes, as quoting does. */
const BLANKS =
  '\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff';
const TASK_REPORT = /^\S+ (?:completed|failed|gave back) task (\d+)\./;

const taskOf = ({ kind, body_md }: MessageRow) => (kind === 'system' ? TASK_REPORT.exec(body_md)?.[1] : undefined);

/** The reported texts in a message, trimmed. A message that an agent wrote itself has none. */
export async function quotesIn(tx: ProjectWrite, { id, kind, body_md }: MessageRow): Promise<string[]> {
  if (kind === 'question') return (await findQuestion(tx, tx.projectId, id))?.hil ? [body_md.trim()] : [];
  if (kind !== 'system') return [];
  const quoted = body_md.split('\n\n').filter((paragraph) => paragraph.startsWith('> '));
  return quoted.map((paragraph) => paragraph.replace(/^> /gm, ''));
}

/** The sender's other reports and `hil` questions that carry one of the same texts. */
export async function findSameQuotes(tx: ProjectWrite, message: MessageRow, quotes: string[]): Promise<MessageRow[]> {
  if (quotes.length === 0 || taskOf(message)) return [];
  const endings = quotes.map((text) => `\n\n${blockQuote(text)}`);
  const found = await tx.query<MessageRow>(sql`
    select * from ${messages} m
    where project_id = ${tx.projectId} and "from" = ${message.from} and id <> ${message.id} and case kind
      when 'system' then exists(select from unnest(${texts(endings)}) e where right(body_md, length(e)) = e)
      when 'question' then btrim(body_md, ${BLANKS}) = any(${texts(quotes)})
        and exists(select from ${questions} where message_id = m.id and hil)
      else false end
    order by id`);
  return found.filter((other) => !taskOf(other));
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
export async function redactSources(tx: ProjectWrite, message: MessageRow, quotes: string[]): Promise<string[]> {
  if (quotes.length === 0) return [];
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

  const taskId = taskOf(message);
  const blanked = taskId
    ? [
        blankQuoted(tasks.result, sql`${inProject} and id = ${taskId}`),
        blankQuoted(tasks.error, sql`${inProject} and id = ${taskId}`),
        blank(tx, reservations.note, sql`${inProject} and task_id = ${taskId} and agent_name = ${message.from}`),
      ]
    : [
        blankQuoted(agents.reason, sql`id = ${sender}`),
        blankQuoted(progress.error, sql`agent_id = ${sender}`),
        blankQuoted(deliveries.reason, sql`agent_id = ${sender} and reason is not null`),
        blankQuoted(reservations.note, sql`${inProject} and agent_name = any(${texts(message.to)})`),
      ];
  return (await Promise.all(blanked)).flat();
}
