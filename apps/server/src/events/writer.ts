import type { Database } from '../db/database.ts';
import type { EventFeed } from './feed.ts';
import { ProjectWrite } from './project-write.ts';

export type Work<Result> = (tx: ProjectWrite) => Promise<Result>;

/** Runs every write. Writers line up per project before they take a connection, so a busy project holds just one. */
export class Writer {
  readonly #db: Database;
  readonly #feed: EventFeed;
  readonly #lastInLine = new Map<number, Promise<unknown>>();

  constructor(db: Database, feed: EventFeed) {
    this.#db = db;
    this.#feed = feed;
  }

  /** Resolves once the work is committed. If the work throws, nothing of it remains. */
  write<Result>(projectId: number, work: Work<Result>): Promise<Result> {
    const turn = this.#lastInLine.get(projectId) ?? Promise.resolve();
    const result = turn.then(() => this.#commit(projectId, work));
    const leave = () => {
      if (this.#lastInLine.get(projectId) === done) this.#lastInLine.delete(projectId);
    };
    const done = result.then(leave, leave);
    this.#lastInLine.set(projectId, done);
    return result;
  }

  async #commit<Result>(projectId: number, work: Work<Result>): Promise<Result> {
    const { result, events } = await this.#db.transaction(async (transaction) => {
      const tx = await ProjectWrite.lock(transaction, projectId);
      const result = await work(tx);
      await tx.finish();
      return { result, events: tx.events };
    });
    if (events.length > 0) this.#feed.publish(projectId, events);
    return result;
  }
}
