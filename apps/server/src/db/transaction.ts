import type { SQL } from 'drizzle-orm';
import { compile } from './compile.ts';
import type { Connection, Rows, Statement } from './engine.ts';
import type { Session } from './session.ts';

const bare = (sql: string): Statement => ({ sql, params: [] });

/**
 * A transaction that spends as few round trips as it can, since they decide how long a project stays locked.
 * Statements run in the order given. A `write` travels with the next query or the commit, and queries made
 * together (in one `Promise.all`) travel together. After any failure nothing more is sent, the commit included.
 */
export class Transaction implements Session {
  readonly #connection: Connection;
  #unsent: Statement[];
  #nextTrip?: Promise<Rows[]>;
  #lastTrip: Promise<unknown> = Promise.resolve();
  #committed = false;
  #ended = false;

  constructor(connection: Connection, opening: string[]) {
    this.#connection = connection;
    this.#unsent = opening.map(bare);
  }

  write(statement: SQL | Statement): void {
    this.#unsent.push(compile(statement));
  }

  async query<Row>(statement: SQL | Statement): Promise<Row[]> {
    const index = this.#unsent.push(compile(statement)) - 1;
    return (await this.#send())[index] as Row[];
  }

  /** The transaction's last statement, with the commit in the same round trip. */
  async queryAndCommit<Row>(statement: SQL | Statement): Promise<Row[]> {
    const [rows] = await Promise.all([this.query<Row>(statement), this.commit()]);
    return rows;
  }

  async commit(): Promise<void> {
    if (this.#committed) return;
    this.#unsent.push(bare('commit'));
    await this.#send();
    this.#committed = true;
    this.#ended = true;
  }

  async rollback(): Promise<void> {
    this.#ended = true;
    await this.#lastTrip.catch(() => {});
    // If this fails the connection is gone, and the transaction with it.
    await this.#connection.run([bare('rollback')]).catch(() => {});
  }

  #send(): Promise<Rows[]> {
    this.#nextTrip ??= this.#lastTrip.then(() => {
      if (this.#ended) throw new Error('A query was made after its transaction had ended.');
      const statements = this.#unsent;
      this.#unsent = [];
      this.#nextTrip = undefined;
      return this.#connection.run(statements);
    });
    this.#lastTrip = this.#nextTrip;
    return this.#nextTrip;
  }
}
