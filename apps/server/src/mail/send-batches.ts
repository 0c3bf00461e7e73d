/**
 * Sends to named recipients do not depend on each other, so those that are in line together share one transaction and
 * one fsync. Each is still checked alone and answered only after the commit, and a refused one never fails the others.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { AgentMailError, type Message, type Output, type ValidInput } from '@agent-mail/protocol';
import { Roster } from '../agents/roster.ts';
import type { Session } from '../db/session.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import type { Writer } from '../events/writer.ts';
import { findFirstCalls, keepResults, type Retry, resultOf } from '../projects/idempotency.ts';
import { address, namesIn } from './addressing.ts';
import { headerOf } from './messages.ts';
import { type Draft, nextMessageIds, postWithIds } from './post.ts';

type Sent = Output<'send_message'>;

interface Send {
  input: ValidInput<'send_message'>;
  retry?: Retry;
  resolve(sent: Sent): void;
  reject(error: unknown): void;
}

// These keep one batch's hold on the lock to a few milliseconds.
const MOST_SENDS = 100;
const MOST_CHARACTERS = 512 * 1024;

function hasRoom(batch: Send[], { input, retry }: Send): boolean {
  const characters = batch.reduce((sum, send) => sum + send.input.body_md.length, input.body_md.length);
  // A repeat goes into a later batch, where it finds the result of the first.
  const repeats = retry && batch.some((send) => send.retry?.key === retry.key);
  return batch.length < MOST_SENDS && characters <= MOST_CHARACTERS && !repeats;
}

export class SendBatches {
  readonly #writer: Writer;
  readonly #staleSeconds: number;
  readonly #open = new Map<number, Send[]>();

  constructor(writer: Writer, staleSeconds: number) {
    this.#writer = writer;
    this.#staleSeconds = staleSeconds;
  }

  send(projectId: number, input: Send['input'], retry?: Retry): Promise<Sent> {
    return new Promise((resolve, reject) => {
      const send = { input, retry, resolve, reject };
      const batch = this.#open.get(projectId);
      if (batch && hasRoom(batch, send)) return void batch.push(send);
      const next = [send];
      this.#open.set(projectId, next);
      // The embedded engine never yields to the network, so the requests that have arrived are let in first.
      void nextTurn().then(() => this.#commit(projectId, next));
    });
  }

  async #commit(projectId: number, batch: Send[]): Promise<void> {
    const close = () => this.#open.get(projectId) === batch && this.#open.delete(projectId);
    try {
      const answers = await this.#writer.readAndWrite(
        projectId,
        (session) => {
          close();
          return readFor(session, projectId, batch);
        },
        (tx, facts) => this.#store(tx, batch, facts),
      );
      for (const answer of answers) answer();
    } catch (error) {
      close();
      // The database refused a statement and rolled back, and only one at a time shows whose it was.
      const isWorthSplitting = batch.length > 1 && !(error instanceof AgentMailError);
      for (const send of batch) isWorthSplitting ? void this.#commit(projectId, [send]) : send.reject(error);
    }
  }

  /** Returns what answers each send, to be run after the commit. */
  async #store(tx: ProjectWrite, batch: Send[], [roster, ids, firstCalls]: Facts): Promise<(() => void)[]> {
    const answers: (() => void)[] = [];
    const accepted: { send: Send; draft: Draft; warnings: string[] }[] = [];
    for (const send of batch) {
      const { input, retry } = send;
      const first = firstCalls.find(({ key }) => key === retry?.key);
      try {
        if (first && retry) {
          const sent = resultOf<Sent>(first, retry);
          answers.push(() => send.resolve(sent));
          continue;
        }
        const { warnings, ...people } = await address(roster, input.sender_name, input, this.#staleSeconds);
        accepted.push({ send, draft: { kind: 'note', ...input, ...people }, warnings });
      } catch (error) {
        answers.push(() => send.reject(error));
      }
    }

    const messages = postWithIds(
      tx,
      accepted.map(({ draft }) => draft),
      ids,
    );
    const results = accepted.flatMap(({ send, warnings }, index) => {
      const result = Object.assign(headerOf(messages[index] as Message), { warnings });
      answers.push(() => send.resolve(result));
      return send.retry ? [{ result, ...send.retry }] : [];
    });
    if (results.length > 0) keepResults(tx, results);
    return answers;
  }
}

type Facts = Awaited<ReturnType<typeof readFor>>;

function readFor(session: Session, projectId: number, batch: Send[]) {
  const retries = batch.flatMap(({ retry }) => retry ?? []);
  return Promise.all([
    Roster.load(
      session,
      projectId,
      batch.flatMap(({ input }) => [input.sender_name, ...namesIn(input)]),
    ),
    nextMessageIds(session, batch.length),
    retries.length > 0 ? findFirstCalls(session, projectId, retries) : [],
  ]);
}
