import type { SQL } from 'drizzle-orm';
import type { Engine } from './engine.ts';
import { compile, type Session } from './session.ts';
import { Transaction } from './transaction.ts';

// Each statement must see what committed before it, whatever the database's default level is.
const BEGIN = 'begin isolation level read committed';

// Set in each transaction, because poolers drop a session's settings. A server that hangs or is cut off loses its
// lock after 5 seconds, sooner than those who wait for it give up.
const TIME_LIMITS = `select set_config('idle_in_transaction_session_timeout', '5s', true),
  set_config('lock_timeout', '8s', true), set_config('statement_timeout', '9s', true)`;

const OPENINGS = {
  brisk: { postgres: [BEGIN, TIME_LIMITS], embedded: [BEGIN] },
  patient: { postgres: [BEGIN], embedded: [BEGIN] },
};

export class Database implements Session {
  readonly engine: Engine;

  constructor(engine: Engine) {
    this.engine = engine;
  }

  query<Row>(statement: SQL): Promise<Row[]> {
    return this.engine.query(compile(statement)) as Promise<Row[]>;
  }

  /** Resolves once the work is committed. On the embedded engine the work must query through `tx` alone. */
  async transaction<Result>(
    work: (tx: Transaction) => Promise<Result>,
    pace: keyof typeof OPENINGS = 'brisk',
  ): Promise<Result> {
    const connection = await this.engine.connect(pace);
    const tx = new Transaction(connection, OPENINGS[pace][this.engine.name]);
    try {
      const result = await work(tx);
      await tx.commit();
      return result;
    } catch (error) {
      await tx.rollback();
      throw error;
    } finally {
      connection.release();
    }
  }
}
