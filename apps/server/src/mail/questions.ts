import type { Message, QuestionState } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';
import { insertRows, integers } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Draft } from './draft.ts';
import { HEADER_COLUMNS, present, type Stored } from './messages.ts';
import { postMessage } from './post.ts';
import { messages, type QuestionRow, questions } from './tables.ts';

export async function postQuestion(
  tx: ProjectWrite,
  draft: Omit<Draft, 'kind' | 'importance'>,
  hil: boolean,
): Promise<Message> {
  const message = await postMessage(tx, {
    ...draft,
    kind: 'question',
    importance: 'high',
    options: draft.options ?? [],
  });
  const row = { message_id: message.id, project_id: tx.projectId, asker: draft.from, hil, answer_message_id: null };
  tx.write(insertRows(questions, [{ ...row, status: 'open' }]));
  return message;
}

export async function findQuestion(session: Session, projectId: number, id: number): Promise<QuestionRow | undefined> {
  const [question] = await session.query<QuestionRow>(sql`
    select * from ${questions} where message_id = ${id} and project_id = ${projectId}`);
  return question;
}

export async function selectQuestionStates(session: Session, ids: number[]): Promise<Map<number, QuestionState>> {
  if (ids.length === 0) return new Map();
  const rows = await session.query<QuestionRow>(
    sql`select * from ${questions} where message_id = any(${integers(ids)})`,
  );
  return new Map(rows.map(({ message_id, status, answer_message_id }) => [message_id, { status, answer_message_id }]));
}

export function selectOpenQuestionsOf(tx: ProjectWrite, asker: string): Promise<QuestionRow[]> {
  return tx.query(sql`
    select * from ${questions} where project_id = ${tx.projectId} and status = 'open' and asker = ${asker} order by message_id`);
}

/** The project's open questions as messages, oldest first. `body` picks the text, from the alias `m`. */
export async function selectOpenQuestions(
  session: Session,
  projectId: number,
  { body, where }: { body: SQL; where: SQL },
): Promise<(Message & { hil: boolean })[]> {
  const rows = await session.query<Stored<Message & { hil: boolean }>>(sql`
    select ${HEADER_COLUMNS}, ${body} as body_md, q.hil from ${questions} q join ${messages} m on m.id = q.message_id
    where q.project_id = ${projectId} and q.status = 'open' and ${where} order by q.message_id limit 500`);
  return rows.map((row) => present(row));
}

export function closeQuestion(
  tx: ProjectWrite,
  question: QuestionRow,
  status: 'answered' | 'withdrawn',
  answer?: Message,
): void {
  const facts = { question_id: question.message_id, answer_message_id: answer?.id ?? null };
  tx.write(sql`
    update ${questions} set status = ${status}, answer_message_id = ${facts.answer_message_id}
    where message_id = ${facts.question_id}`);
  tx.emit(`question.${status}`, answer?.from ?? question.asker, facts);
}
