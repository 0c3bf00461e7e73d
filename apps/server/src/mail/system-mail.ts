import { type Importance, LIMITS, SYSTEM, shorten } from '@agent-mail/protocol';
import { Roster } from '../agents/roster.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { nextMessageIds, postWithIds } from './post.ts';

export interface SystemMail {
  to: string[];
  subject: string;
  body: string;
  /** The agent that it reports on behalf of, so that a reply reaches it. */
  from?: string;
  importance?: Importance;
  thread_id?: string | null;
  reply_to?: number;
}

/** At three bytes a unit this stays within the limit on bodies. */
const BODY_LENGTH = Math.floor(LIMITS.bodyBytes / 3);

/** Mail that the server words itself: whatever an agent must react to comes this way, so one wait serves for all. */
export async function sendSystemMail(tx: ProjectWrite, mails: SystemMail[]): Promise<void> {
  const addressed = mails.filter(({ to }) => to.length > 0);
  if (addressed.length === 0) return;
  const [roster, ids] = await Promise.all([
    Roster.load(
      tx,
      tx.projectId,
      addressed.flatMap(({ to }) => to),
    ),
    nextMessageIds(tx, addressed.length),
  ]);
  const drafts = addressed.map(({ to, subject, body, from = SYSTEM, importance = 'high', thread_id, reply_to }) => ({
    from,
    kind: 'system' as const,
    to: [...new Set(to)].flatMap((name) => roster.find(name) ?? []),
    subject: shorten(subject.replace(/\s+/g, ' '), 200),
    body_md: shorten(body, BODY_LENGTH),
    importance,
    thread_id,
    reply_to,
  }));
  postWithIds(tx, drafts, ids);
}

/** Someone's text as inline code, which Markdown then leaves alone. */
export function code(text: string): string {
  const longestRun = Math.max(0, ...[...text.matchAll(/`+/g)].map(([run]) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return longestRun > 0 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}

/** Someone's text as a block quote, so that it cannot pass for the server's own words. */
export function blockQuote(text: string): string {
  return text.trim().replace(/^/gm, '> ');
}

export function bullets(lines: string[], most = 30): string {
  const rest = lines.length > most ? [`and ${lines.length - most} more`] : [];
  return [...lines.slice(0, most), ...rest].map((line) => `- ${line}`).join('\n');
}

export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
