/**
 * Sends to named recipients do not depend on each other, so those that are in line together share one transaction and
 * one fsync. Each is still checked alone and answered only after the commit, and a refused one never fails the others.
 * A batch is tried as one statement (`send-at-once.ts`), and else judged under the lock (`send-under-lock.ts`).
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Roster } from '../agents/roster.ts';
import { Sightings } from '../agents/sightings.ts';
import type { Database } from '../db/database.ts';
import { type Committed, commitUnderLock, type Writer } from '../events/writer.ts';
import type { Retry } from '../projects/idempotency.ts';
import { address, everyoneIn } from './addressing.ts';
import { letterOf } from './draft.ts';
import { type ReadySend, type Sent, sendAtOnce } from './send-at-once.ts';
import { type Answers, readForSends, type Send, sendUnderLock } from './send-under-lock.ts';

type Batch = (Send & { ready?: ReadySend })[];

// These keep one batch's hold on the lock to a few milliseconds.
const MOST_SENDS = 100;
const MOST_CHARACTERS = 512 * 1024;

function hasRoom(batch: Batch, { input, retry }: Send): boolean {
  const characters = batch.reduce((sum, send) => sum + send.input.body_md.length, input.body_md.length);
  // A repeat goes into a later batch, where it finds the result of the first.
  const repeats = retry && batch.some((send) => send.retry?.key === retry.key);
  return batch.length < MOST_SENDS && characters <= MOST_CHARACTERS && !repeats;
}

/** The database refused a statement and rolled back, so the sends can be tried another way. */
const wasRefusedByDatabase = (error: unknown) => error instanceof Error && 'severity' in error;

export class SendBatches {
  readonly #db: Database;
  readonly #writer: Writer;
  readonly #staleSeconds: number;
  readonly #sightings: Sightings;
  readonly #open = new Map<number, Batch>();

  constructor(db: Database, writer: Writer, staleSeconds: number) {
    this.#db = db;
    this.#writer = writer;
    this.#staleSeconds = staleSeconds;
    this.#sightings = new Sightings(staleSeconds);
  }

  async send(projectId: number, input: Send['input'], retry?: Retry): Promise<Sent> {
    const ready = await this.#makeReady(projectId, input, retry);
    return new Promise((resolve, reject) => {
      const send = { input, retry, ready, resolve, reject };
      const batch = this.#open.get(projectId);
      if (batch && hasRoom(batch, send)) return void batch.push(send);
      const next = [send];
      this.#open.set(projectId, next);
      // The embedded engine never yields to the network, so the requests that have arrived are let in first.
      void nextTurn().then(() => this.#commit(projectId, next));
    });
  }

  /** Done on arrival, while the database works on the batch before. */
  async #makeReady(projectId: number, input: Send['input'], retry?: Retry): Promise<ReadySend | undefined> {
    const sightings = this.#sightings.recall(projectId, everyoneIn(input.sender_name, input));
    if (!sightings) return undefined;
    const seen = sightings.map(({ agent }) => agent);
    const roster = new Roster(this.#db, projectId, seen);
    const { warnings, ...people } = await address(roster, input.sender_name, input, this.#staleSeconds);
    return { letter: letterOf({ kind: 'note', ...input, ...people }), warnings, sightings, retry };
  }

  async #commit(projectId: number, batch: Batch): Promise<void> {
    try {
      const answers = await this.#writer.inTurn(projectId, async () => {
        this.#close(projectId, batch);
        return (await this.#atOnce(projectId, batch)) ?? this.#underLock(projectId, batch);
      });
      // The next batch goes out first, so that the database does not stand idle while these are answered.
      if (batch.length > 1) await nextTurn();
      for (const answer of answers) answer();
    } catch (error) {
      this.#close(projectId, batch);
      // Only one at a time shows whose statement it was.
      const isWorthSplitting = batch.length > 1 && wasRefusedByDatabase(error);
      for (const send of batch) isWorthSplitting ? void this.#commit(projectId, [send]) : send.reject(error);
    }
  }

  #close(projectId: number, batch: Batch): void {
    if (this.#open.get(projectId) === batch) this.#open.delete(projectId);
  }

  /** Undefined if nothing was stored. */
  async #atOnce(projectId: number, batch: Batch): Promise<Committed<Answers> | undefined> {
    const ready = batch.flatMap((send) => send.ready ?? []);
    if (ready.length < batch.length) return undefined;
    const sent = await sendAtOnce(this.#db, projectId, ready, this.#staleSeconds).catch((error) => {
      if (!wasRefusedByDatabase(error)) throw error;
    });
    if (!sent) return undefined;
    return { result: sent.result.map((result, index) => () => batch[index]?.resolve(result)), events: sent.events };
  }

  #underLock(projectId: number, batch: Batch): Promise<Committed<Answers>> {
    return commitUnderLock(
      this.#db,
      projectId,
      (session) => readForSends(session, projectId, batch),
      (tx, facts) => {
        this.#sightings.remember(facts.roster.agents);
        return sendUnderLock(tx, batch, facts, this.#staleSeconds);
      },
    );
  }
}
