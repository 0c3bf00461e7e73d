/** Finds a task's texts in what the server has worded or stored around them, and gives that without them. */

import { REDACTED, titleStart } from '@agent-mail/protocol';
import type { MessageRow } from '../../mail/tables.ts';
import { reasonStart } from '../../tasks/queries.ts';
import { isObject } from '../backup/format.ts';

/** A `commit` is copied from evidence, and so may be any text. One that is a hash stays. */
export const HASH = /^[0-9a-f]{7,64}$/;

/** What followed the title stays, unless the subject was cut short, and so may end inside the title. */
function subjectWithout(taskId: number, subject: string): string {
  const start = [titleStart(taskId), `Re: ${titleStart(taskId)}`].find((text) => subject.startsWith(text));
  if (!start) return subject;
  return start + REDACTED + (subject.endsWith('…') ? ')' : (/\)[^)]*$/.exec(subject)?.[0] ?? ')'));
}

/** The server's own words stay, since their reader may still have to act on them. So does the body of a reply. */
export function messageWithout(taskId: number, message: MessageRow): MessageRow {
  const subject = subjectWithout(taskId, message.subject);
  if (message.kind !== 'system') return { ...message, subject };
  const isAboutTask = message.subject.startsWith(titleStart(taskId));
  const reason = new RegExp(`(?<=${reasonStart(taskId)})[^\n]*`, 'g');
  const body_md = message.body_md
    .split('\n\n')
    .map((paragraph) =>
      isAboutTask && paragraph.startsWith('> ') ? `> ${REDACTED}` : paragraph.replace(reason, REDACTED),
    )
    .join('\n\n');
  return { ...message, subject, body_md, quoted_texts: isAboutTask ? null : message.quoted_texts };
}

const blanked = (record: Record<string, unknown>, fields: string[]) =>
  Object.fromEntries(fields.filter((field) => record[field]).map((field) => [field, REDACTED]));

/** A call's result, in which the task, its reservations and handovers, and replies to its mail may be at any depth. */
export function resultWithout(taskId: number, result: unknown): unknown {
  if (Array.isArray(result)) return result.map((item) => resultWithout(taskId, item));
  if (!isObject(result)) return result;
  const { id, reason, subject, commit } = result;
  if ('depends_on' in result) {
    const texts = blanked(result, ['subject', 'description', 'result', 'error', 'note']);
    return id === taskId ? { ...result, ...texts, evidence: null } : result;
  }
  if (typeof reason === 'string' && reason.startsWith(reasonStart(taskId))) {
    const texts = blanked(result, typeof commit === 'string' && HASH.test(commit) ? ['note'] : ['note', 'commit']);
    return { ...result, ...texts, reason: reasonStart(taskId) + REDACTED };
  }
  if ('reply_to' in result && typeof subject === 'string')
    return { ...result, subject: subjectWithout(taskId, subject) };
  return Object.fromEntries(Object.entries(result).map(([field, value]) => [field, resultWithout(taskId, value)]));
}
