import { AgentMailError } from '@agent-mail/protocol';
import type { Database } from '../db/database.ts';
import type { Session } from '../db/session.ts';
import { overloaded } from '../overload.ts';
import type { EventFeed } from './feed.ts';
import { ProjectWrite } from './project-write.ts';
import { MoreToDo, pauseBetweenSteps } from './steps.ts';

export type Work<Result> = (tx: ProjectWrite) => Promise<Result>;

/** The writes of one project that are running or waiting on this server. */
interface Line {
  length: number;
  /** Settles when the last of them has ended. */
  last: Promise<unknown>;
}

/**
 * Runs every write of a project: waits for its turn, takes the project's lock, does the work, commits, and wakes those
 * who wait for its events. Writes line up before they take a connection, so that a busy project holds just one.
 */
export class Writer {
  readonly #db: Database;
  readonly #feed: EventFeed;
  readonly #longestLine: number;
  readonly #longestWaitMs: number;
  readonly #atEnd?: (tx: ProjectWrite) => void;
  readonly #lastRetries = new Map<number, Promise<void>>();
  readonly #lines = new Map<number, Line>();

  /** `atEnd` sees every write with all its events, and may queue statements for its commit. */
  constructor(
    db: Database,
    feed: EventFeed,
    longestLine: number,
    longestWaitMs: number,
    atEnd?: (tx: ProjectWrite) => void,
  ) {
    this.#atEnd = atEnd;
    this.#db = db;
    this.#feed = feed;
    this.#longestLine = longestLine;
    this.#longestWaitMs = longestWaitMs;
  }

  get inLine(): number {
    return [...this.#lines.values()].reduce((count, line) => count + line.length, 0);
  }

  /** Resolves once the work is committed. If the work throws, nothing of it remains, but see `MoreToDo`. */
  write<Result>(projectId: number, work: Work<Result>): Promise<Result> {
    return this.readThenWrite(projectId, async () => {}, work);
  }

  /** The same, saving a round trip: the queries of `read` travel with the taking of the lock, and run right after it. */
  async readThenWrite<Read, Result>(
    projectId: number,
    read: (session: Session) => Promise<Read>,
    work: (tx: ProjectWrite, read: Read) => Promise<Result>,
  ): Promise<Result> {
    for (;;) {
      const result = await this.#inTurn(projectId, () => this.#step(projectId, read, work));
      if (!(result instanceof MoreToDo)) return result;
      if (this.#feed.stopping)
        throw new AgentMailError(
          'unavailable',
          'The server is stopping, and has not made this call. Try again shortly.',
        );
      await pauseBetweenSteps();
    }
  }

  async #step<Read, Result>(
    projectId: number,
    read: (session: Session) => Promise<Read>,
    work: (tx: ProjectWrite, read: Read) => Promise<Result>,
  ): Promise<Result | MoreToDo> {
    const { result, events } = await this.#db.transaction(async (transaction) => {
      const [tx, found] = await Promise.all([ProjectWrite.lock(transaction, projectId), read(transaction)]);
      const result = await work(tx, found).catch((error) => {
        if (error instanceof MoreToDo) return error;
        throw error;
      });
      await tx.finish();
      this.#atEnd?.(tx);
      return { result, events: tx.events };
    });
    if (events.length > 0) this.#feed.publish(projectId, events);
    return result;
  }

  /**
   * Runs the further attempts of a project's waiting calls one at a time. A new task or a stop can wake thousands at
   * once, which would fill the line, be turned away and keep everyone else out.
   */
  pace<Result>(projectId: number, retry: () => Promise<Result>): Promise<Result> {
    const result = (this.#lastRetries.get(projectId) ?? Promise.resolve()).then(retry);
    const forget = () => {
      if (this.#lastRetries.get(projectId) === last) this.#lastRetries.delete(projectId);
    };
    const last: Promise<void> = result.then(forget, forget);
    this.#lastRetries.set(projectId, last);
    return result;
  }

  /** Starts `write` once the project's earlier writes on this server have ended. */
  #inTurn<Result>(projectId: number, write: () => Promise<Result>): Promise<Result> {
    const line = this.#lines.get(projectId) ?? { length: 0, last: Promise.resolve() };
    if (line.length >= this.#longestLine) return Promise.reject(overloaded('writes in line for this project'));
    this.#lines.set(projectId, line);
    line.length += 1;

    const joinedAt = performance.now();
    const result = line.last.then(() => {
      if (performance.now() - joinedAt > this.#longestWaitMs) throw overloaded('writes in line for this project');
      return write();
    });
    const leave = () => {
      line.length -= 1;
      if (line.length === 0) this.#lines.delete(projectId);
    };
    line.last = result.then(leave, leave);
    return result;
  }
}
