import { HUMAN } from './names.ts';
import type { Attention, MessageHeader } from './records.ts';

type Mail = Pick<MessageHeader, 'id' | 'kind' | 'subject'>;

/** An item that is put to certain agents, as a question or a review is, needs a person only if `human` is among them. */
export const needsPerson = ({ to }: Pick<Attention, 'to'>): boolean => to === undefined || to.includes(HUMAN);

/** How a task's name starts, in the subjects of the server's mail about it. */
export const titleStart = (taskId: number) => `Task ${taskId} (`;

/** What follows an agent's name in the subject of the server's mail to its supervisor. */
export const AGENT_NEWS = { blocked: 'is blocked', agent_failed: 'has failed', stale: 'has gone stale' };

export const DEADLOCK_START = 'Deadlock: ';

const isSystemMail = ({ kind, subject }: Mail, start: string) => kind === 'system' && subject.startsWith(start);

export const isMailAboutTask = (mail: Mail, taskId: number) => isSystemMail(mail, titleStart(taskId));

/** How the subject of the server's mail about an item starts, if it sends any. */
function subjectStartOf({ kind, agent_name, task_id }: Attention): string | undefined {
  if (kind === 'review' || kind === 'task_failed') return task_id === undefined ? undefined : titleStart(task_id);
  if (kind === 'blocked' || kind === 'agent_failed' || kind === 'stale') return `${agent_name} ${AGENT_NEWS[kind]}`;
  if (kind === 'deadlock') return DEADLOCK_START;
}

/** The attention items that need a person, and their unread mail, less the mail that only brings one of those items. */
export function countNeedsYou(attention: Attention[], unread: Mail[]): number {
  const items = attention.filter(needsPerson);
  const overdue = new Set(items.filter(({ agent_name }) => agent_name === HUMAN).map(({ message_id }) => message_id));
  const starts = items.flatMap((item) => subjectStartOf(item) ?? []);
  // An open question is an attention item, and a closed one needs nobody.
  const isCounted = (mail: Mail) =>
    mail.kind !== 'question' && !overdue.has(mail.id) && !starts.some((start) => isSystemMail(mail, start));
  return items.length + unread.filter(isCounted).length;
}
