import { type Importance, LIMITS, nameKey, SYSTEM, shorten } from '@agent-mail/protocol';
import { findAgents } from '../agents/queries.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { joinParagraphs, type Paragraph } from './markdown.ts';
import { type Draft, nextMessageIds, postWithIds } from './post.ts';

export interface SystemMail {
  to: string[];
  subject: string;
  body: string | Paragraph[];
  /** The task whose result, error or note the body quotes. */
  quoted_task_id?: number;
  /** The agent that it reports on behalf of, so that a reply reaches it. */
  from?: string;
  importance?: Importance;
  thread_id?: string | null;
  reply_to?: number;
}

/** Nobody needs mail about what they did themselves. */
export const everyoneBut = (actor: string | null | undefined, names: (string | null)[]): string[] =>
  names.flatMap((name) => (name && name !== actor ? [name] : []));

/** A UTF-16 unit takes at most three bytes, so this stays within the limit on bodies. */
const BODY_LENGTH = Math.floor(LIMITS.bodyBytes / 3);

/** Mail that the server words itself: whatever an agent must react to comes this way, so one wait serves for all. */
export async function sendSystemMail(tx: ProjectWrite, mails: SystemMail[]): Promise<void> {
  const addressed = mails.filter(({ to }) => to.length > 0);
  if (addressed.length === 0) return;
  const [agents, ids] = await Promise.all([
    findAgents(
      tx,
      tx.projectId,
      addressed.flatMap(({ to }) => to),
    ),
    nextMessageIds(tx, addressed.length),
  ]);
  const byKey = new Map(agents.map((agent) => [agent.name_key, agent]));
  const drafts = addressed.map((mail): Draft => {
    const { text, quoted } = joinParagraphs([mail.body].flat());
    return {
      from: mail.from ?? SYSTEM,
      kind: 'system',
      to: [...new Set(mail.to)].flatMap((name) => byKey.get(nameKey(name)) ?? []),
      subject: shorten(mail.subject.replace(/\s+/g, ' '), 200),
      body_md: shorten(text, BODY_LENGTH),
      importance: mail.importance ?? 'high',
      thread_id: mail.thread_id,
      reply_to: mail.reply_to,
      ...(quoted.length > 0 && { quoted_texts: quoted, quoted_task_id: mail.quoted_task_id }),
    };
  });
  postWithIds(tx, drafts, ids);
}
