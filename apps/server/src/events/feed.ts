import type { ProjectEvent } from '@agent-mail/protocol';
import type { Database } from '../db/database.ts';
import type { Log } from '../log.ts';
import { type Repeating, repeat } from '../repeat.ts';
import { latestCursors } from './queries.ts';
import { Subscription } from './subscription.ts';
import { Tail } from './tail.ts';

/**
 * Wakes this server's waiters. Rows are the truth: a waiter subscribes, then queries, and queries again when woken.
 * A commit here wakes at once, a commit elsewhere through NOTIFY, and one poll for all projects covers lost notices.
 */
export class EventFeed {
  /** Set when the server stops: waits and streams end. */
  stopping = false;
  readonly #db: Database;
  readonly #tails = new Map<number, Tail>();
  readonly #poll: Repeating;

  constructor(db: Database, pollMs: number, log: Log) {
    this.#db = db;
    db.engine.peers?.listen(
      (projectId) => this.#tails.get(projectId)?.catchUp(),
      () => {
        for (const tail of this.#tails.values()) tail.catchUp();
      },
    );
    this.#poll = repeat(
      pollMs,
      () => this.#catchUpAll(),
      (error) => log.warn({ err: error }, 'Polling for events failed'),
    );
  }

  get subscriberCount(): number {
    return [...this.#tails.values()].reduce((count, tail) => count + tail.subscriptions.size, 0);
  }

  async subscribe(projectId: number, wakesOn: (event: ProjectEvent) => boolean): Promise<Subscription> {
    const tail = this.#tails.get(projectId) ?? new Tail(this.#db, projectId);
    this.#tails.set(projectId, tail);
    const subscription = new Subscription(wakesOn, () => {
      if (tail.subscriptions.delete(subscription) && tail.subscriptions.size === 0) this.#tails.delete(projectId);
    });
    tail.subscriptions.add(subscription);
    await tail.started.catch((error) => {
      subscription.close();
      throw error;
    });
    return subscription;
  }

  publish(projectId: number, events: ProjectEvent[]): void {
    this.#tails.get(projectId)?.accept(events);
    this.#db.engine.peers?.announce(projectId);
  }

  async stop(): Promise<void> {
    this.stopping = true;
    for (const tail of this.#tails.values()) for (const subscription of tail.subscriptions) subscription.wake();
    await this.#poll.stop();
  }

  async #catchUpAll(): Promise<void> {
    if (this.#tails.size === 0) return;
    const tails = [...this.#tails];
    const cursors = await latestCursors(this.#db, [...this.#tails.keys()]);
    for (const [projectId, tail] of tails) {
      const cursor = cursors.get(projectId);
      if (cursor !== undefined) tail.catchUpTo(cursor);
      else for (const subscription of tail.subscriptions) subscription.endAsDeleted();
    }
  }
}
