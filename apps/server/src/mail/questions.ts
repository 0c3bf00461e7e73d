import { AgentMailError, addSeconds, HUMAN, type Message, type QuestionState } from '@agent-mail/protocol';
import { and, eq, or, sql } from 'drizzle-orm';
import { select, selectAll, update } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { insertRows, integers, isAnyOf } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { MESSAGE_COLUMNS, present } from './messages.ts';
import { type Draft, postMessage } from './post.ts';
import { messages, type QuestionRow, questions } from './tables.ts';

export interface Timeout {
  timeout_seconds: number;
  default_answer: string;
}

/** The timeout that a call asks for, if any. */
export function timeoutIn({ timeout_seconds, default_answer }: Partial<Timeout>): Timeout | undefined {
  if (timeout_seconds !== undefined && default_answer !== undefined) return { timeout_seconds, default_answer };
  if (timeout_seconds === undefined && default_answer === undefined) return undefined;
  throw new AgentMailError(
    'invalid_input',
    'timeout_seconds and default_answer need each other. Give both, or neither to wait until someone answers.',
  );
}

/** A question as its asker and those who look at the project see it. */
export type OpenQuestion = Message & Pick<QuestionState, 'expires_ts' | 'default_answer'>;

/** Only a question that has a timeout shows these fields. */
export function presentTimeout({ expires_ts, default_answer }: Pick<QuestionRow, 'expires_ts' | 'default_answer'>) {
  return expires_ts === null || default_answer === null ? {} : { expires_ts, default_answer };
}

export async function postQuestion(
  tx: ProjectWrite,
  draft: Omit<Draft, 'kind' | 'importance'>,
  { hil, timeout }: { hil: boolean; timeout?: Timeout },
): Promise<OpenQuestion> {
  const message = await postMessage(tx, {
    ...draft,
    kind: 'question',
    importance: 'high',
    options: draft.options ?? [],
  });
  const row: QuestionRow = {
    message_id: message.id,
    project_id: tx.projectId,
    asker: draft.from,
    hil,
    status: 'open',
    answer_message_id: null,
    timeout_seconds: timeout?.timeout_seconds ?? null,
    default_answer: timeout?.default_answer ?? null,
    expires_ts: timeout ? addSeconds(tx.now, timeout.timeout_seconds) : null,
  };
  tx.queue(insertRows(questions, [row]));
  return { ...message, ...presentTimeout(row) };
}

export async function findQuestion(session: Session, projectId: number, id: number): Promise<QuestionRow | undefined> {
  const [question] = await session.query(
    selectAll()
      .from(questions)
      .where(and(eq(questions.message_id, id), eq(questions.project_id, projectId))),
  );
  return question;
}

export async function selectQuestionStates(session: Session, ids: number[]): Promise<Map<number, QuestionState>> {
  if (ids.length === 0) return new Map();
  const rows = await session.query(
    selectAll()
      .from(questions)
      .where(isAnyOf(questions.message_id, integers(ids))),
  );
  return new Map(
    rows.map((row) => [
      row.message_id,
      { status: row.status, answer_message_id: row.answer_message_id, ...presentTimeout(row) },
    ]),
  );
}

// The status is written out and is no parameter, so that a kept plan can use the index of open questions.
export const isOpenIn = (projectId: number) =>
  and(eq(questions.project_id, projectId), sql`${questions.status} = 'open'`);

export function selectOpenQuestionsOf(tx: ProjectWrite, asker: string): Promise<QuestionRow[]> {
  return tx.query(
    selectAll()
      .from(questions)
      .where(and(isOpenIn(tx.projectId), eq(questions.asker, asker)))
      .orderBy(questions.message_id),
  );
}

/**
 * The project's open questions as messages, oldest first. `involving` keeps those asked by that agent or of it. A body
 * is cut a little after `bodyLength` characters, so that the caller can tell that it was longer.
 */
export async function selectOpenQuestions(
  session: Session,
  projectId: number,
  { bodyLength, involving }: { bodyLength: number; involving?: string },
): Promise<(OpenQuestion & { hil: boolean })[]> {
  const { hil, expires_ts, default_answer } = questions;
  const involved = involving ? or(eq(questions.asker, involving), sql`${involving} = any(${messages.to})`) : undefined;
  const rows = await session.query(
    select({
      ...MESSAGE_COLUMNS,
      body_md: sql<string>`left(body_md, ${bodyLength + 2})`,
      hil,
      expires_ts,
      default_answer,
    })
      .from(questions)
      .innerJoin(messages, eq(messages.id, questions.message_id))
      .where(and(isOpenIn(projectId), involved))
      // A long list must not hide a question for the person.
      .orderBy(sql`${HUMAN} <> all(${messages.to})`, questions.message_id)
      .limit(500),
  );
  rows.sort((a, b) => a.id - b.id);
  return rows.map(({ expires_ts, default_answer, ...row }) => ({
    ...present<Message & { hil: boolean }>(row),
    ...presentTimeout({ expires_ts, default_answer }),
  }));
}

export function closeQuestion(
  tx: ProjectWrite,
  question: QuestionRow,
  status: Exclude<QuestionState['status'], 'open'>,
  answer?: Message,
): void {
  const { message_id: question_id, asker } = question;
  const answer_message_id = answer?.id ?? null;
  tx.queue(update(questions).set({ status, answer_message_id }).where(eq(questions.message_id, question_id)));
  tx.emit(`question.${status}`, status === 'answered' && answer ? answer.from : asker, {
    question_id,
    answer_message_id,
  });
}
