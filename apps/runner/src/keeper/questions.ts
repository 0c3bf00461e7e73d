import type { Client, Message, ProjectEvent } from '@agent-mail/client';
import { LIMITS, shorten } from '@agent-mail/protocol';
import { isTransient } from '../service/connection.ts';
import { callerOf, mailReply, sendReply } from '../service/replies.ts';
import type { Answer, Question } from '../state/record.ts';
import { readReply } from '../state/replies.ts';
import type { Worker } from '../state/worker.ts';

const EVENT_TYPES = ['message.sent', 'question.*', 'agent.status'];
const OPTION_CHARACTERS = 200;

export const isOpen = (question: Question) => question.answer === undefined;

/** Follows the project's events, to keep the record's questions as the service has them. */
export class QuestionWatch {
  readonly #client: Client;
  readonly #worker: Worker;
  #cursor: number;
  #stage: unknown;

  constructor(client: Client, worker: Worker) {
    this.#client = client;
    this.#worker = worker;
    this.#cursor = worker.record.service_cursor;
  }

  /** The stage that the keeper itself reports, which must not be logged as the worker's progress. */
  set ownStage(stage: string) {
    this.#stage = stage;
  }

  /** Reads new events. A question counts only `inTurn`: outside a turn, somebody else asked it in the worker's name. */
  async catchUp({ inTurn, wait = 0, signal }: { inTurn: boolean; wait?: number; signal?: AbortSignal }): Promise<void> {
    const { project_key } = this.#worker.record;
    await this.#sendStoredReplies();
    try {
      for (let more = true, wait_seconds = wait; more; wait_seconds = 0) {
        const range = { after: this.#cursor, types: EVENT_TYPES, limit: LIMITS.page, wait_seconds };
        const page = await this.#client.read_events({ project_key, ...range }, { signal });
        for (const event of page.events) {
          if (inTurn && event.agent_name === this.#worker.id) await this.#noteOwn(event);
          this.#cursor = event.cursor;
        }
        this.#cursor = page.next_cursor;
        more = page.has_more;
      }
    } catch (error) {
      if ((error as { code?: string }).code !== 'cursor_expired') throw error;
      this.#cursor = (await this.#client.project_status({ project_key })).cursor;
    }
    for (const question of this.#worker.record.questions.filter(isOpen)) await this.#refresh(question, inTurn);
  }

  /** Forgets the answers that the worker fetched as mail during its turn, since they need no turn of their own. */
  async dropAnswersSeen(): Promise<void> {
    for (const { question_id, answer } of this.#worker.record.questions) {
      const receipts = answer ? (await this.#read(answer.message_id)).receipts : [];
      if (receipts.some((receipt) => receipt.agent_name === this.#worker.id && receipt.delivered_ts)) {
        this.#replace(question_id, undefined);
      }
    }
  }

  async #noteOwn({ type, data }: ProjectEvent): Promise<void> {
    if (type === 'agent.status' && data.stage !== null && data.stage !== this.#stage) {
      this.#stage = data.stage;
      this.#worker.emit({ type: 'progress', text: data.stage });
    }
    if (type !== 'message.sent' || data.kind !== 'question') return;
    const { id, body_md, to, options } = await this.#read(data.message_id);
    const question = {
      question_id: id,
      question: shorten(body_md, LIMITS.noteCharacters),
      to: to.slice(0, LIMITS.options),
      options: options?.length ? options.map((option) => shorten(option, OPTION_CHARACTERS)) : undefined,
    };
    this.#replace(id, question);
    this.#worker.emit({ type: 'question', ...question });
  }

  /** Sends the replies that were only stored, because the service was away when they came. */
  async #sendStoredReplies(): Promise<void> {
    for (const { question_id } of this.#worker.record.questions.filter(isOpen)) {
      const reply = readReply(this.#worker, question_id);
      if (!reply) continue;
      await sendReply(this.#client, this.#worker, question_id, reply).catch((error) => {
        if (isTransient(error)) throw error;
        this.#worker.warn(`The reply to question ${question_id} was not used. ${error.message}`);
      });
    }
  }

  async #refresh(question: Question, inTurn: boolean): Promise<void> {
    const { question_id } = question;
    const state = (await this.#read(question_id)).question;
    if (!state || state.status === 'open') return;
    const closing = state.answer_message_id === null ? undefined : await this.#read(state.answer_message_id);
    const answer = closing && (await this.#answerIn(closing, question_id, inTurn));
    this.#replace(question_id, answer && { ...question, answer });
    this.#worker.emit(
      answer
        ? {
            type: 'answer',
            question_id,
            from: answer.from,
            text: shorten(answer.text, LIMITS.noteCharacters),
            is_default: answer.is_default,
          }
        : { type: 'question_withdrawn', question_id },
    );
  }

  async #answerIn(closing: Message, questionId: number, inTurn: boolean): Promise<Answer | undefined> {
    const { id, from, body_md, is_default } = closing;
    if (from !== this.#worker.id) return { message_id: id, from, text: body_md, is_default };
    const reply = readReply(this.#worker, questionId);
    if (reply?.answer !== body_md) return undefined;
    // Should the mail fail, the next prompt still carries the reply.
    const message_id = inTurn ? await mailReply(this.#client, this.#worker, closing).catch(() => id) : id;
    return { message_id, from: callerOf(this.#worker), text: reply.message };
  }

  #replace(id: number, question: Question | undefined): void {
    const others = this.#worker.record.questions.filter(({ question_id }) => question_id !== id);
    const questions = question ? [...others, question].sort((a, b) => a.question_id - b.question_id) : others;
    this.#worker.update({ questions });
  }

  #read(message_id: number) {
    return this.#client.read_message({ project_key: this.#worker.record.project_key, message_id });
  }
}
