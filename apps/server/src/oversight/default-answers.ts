/** Ends the questions whose time has run out. Like every other ending it is under the project's lock, so one wins. */
import { type Instant, LIMITS, SYSTEM, shorten } from '@agent-mail/protocol';
import { and, lte } from 'drizzle-orm';
import { requireAgent } from '../agents/queries.ts';
import { selectAll } from '../db/query.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { MoreToDo } from '../events/steps.ts';
import { joinParagraphs } from '../mail/markdown.ts';
import { requireMessage } from '../mail/messages.ts';
import { postMessage } from '../mail/post.ts';
import { closeQuestion, isOpenIn } from '../mail/questions.ts';
import { type QuestionRow, questions } from '../mail/tables.ts';
import { resumeFromHil } from './status.ts';

const DEFAULTS_PER_STEP = 10;

export const hasRunOut = ({ status, expires_ts }: QuestionRow, now: Instant) =>
  status === 'open' && expires_ts !== null && expires_ts <= now;

export async function giveDefault(tx: ProjectWrite, question: QuestionRow): Promise<void> {
  const [asked, asker] = await Promise.all([
    requireMessage(tx, tx.projectId, question.message_id),
    requireAgent(tx, tx.projectId, question.asker),
  ]);
  const words = `Nobody answered your question ${asked.id} in time. This is the default that you gave, and nobody's decision:`;
  const answer = await postMessage(tx, {
    from: SYSTEM,
    to: [asker],
    kind: 'answer',
    subject: shorten(`No answer in time: ${asked.subject}`, LIMITS.subjectCharacters),
    body_md: joinParagraphs([words, { quote: question.default_answer }]).text,
    importance: 'high',
    thread_id: asked.thread_id,
    reply_to: asked.id,
  });
  closeQuestion(tx, question, 'defaulted', answer);
  if (question.hil) await resumeFromHil(tx, asker.id);
}

export async function giveDueDefaults(tx: ProjectWrite): Promise<void> {
  const due = await tx.query(
    selectAll()
      .from(questions)
      .where(and(isOpenIn(tx.projectId), lte(questions.expires_ts, tx.now)))
      .orderBy(questions.expires_ts)
      .limit(DEFAULTS_PER_STEP),
  );
  for (const question of due) await giveDefault(tx, question);
  if (due.length === DEFAULTS_PER_STEP) throw new MoreToDo();
}
