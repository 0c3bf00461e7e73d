import { AgentMailError, addMicroseconds, type EventType, type Instant, type ProjectEvent } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { Statement } from '../db/engine.ts';
import { one, type Session } from '../db/session.ts';
import { insertRows } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { events, projectLogs } from './tables.ts';

interface LogHead {
  project_id: number;
  cursor: number;
  now: Instant;
}

type FollowUp = (tx: ProjectWrite) => Promise<void>;

/**
 * A transaction that holds its project's lock. No other write of the project runs, on any server, until it ends:
 * so check-then-act is atomic, and the ids, cursors and times taken in it rise in commit order.
 */
export class ProjectWrite implements Session {
  readonly projectId: number;
  /** The database's clock, read once the lock was held. It decides every expiry in this write. */
  readonly now: Instant;
  readonly events: ProjectEvent[] = [];
  /** Whether the call itself changed something, housekeeping aside. */
  changed = false;
  readonly #tx: Transaction;
  readonly #followUps = new Set<FollowUp>();
  #cursor: number;
  #clock: Instant;

  private constructor(tx: Transaction, head: LogHead) {
    this.#tx = tx;
    this.projectId = head.project_id;
    this.#cursor = head.cursor;
    this.now = head.now;
    this.#clock = head.now;
  }

  static async lock(tx: Transaction, projectId: number): Promise<ProjectWrite> {
    // The subquery puts the reading of the clock after the wait for the lock.
    const [head] = await tx.query<LogHead>(sql`
      select project_id, cursor, greatest(clock_timestamp(), clock + interval '1 microsecond') as now
      from (select * from ${projectLogs} where project_id = ${projectId} for no key update) locked`);
    if (!head)
      throw new AgentMailError('project_not_found', 'The project was not found any more; it has been deleted.');
    return new ProjectWrite(tx, head);
  }

  /** The first write of a new project, which nobody else can see yet. */
  static async open(tx: Transaction): Promise<ProjectWrite> {
    const head = tx.query<LogHead>(sql`
      insert into ${projectLogs} (cursor, clock) values (0, clock_timestamp()) returning project_id, cursor, clock as now`);
    return new ProjectWrite(tx, await one(head));
  }

  query<Row>(statement: SQL): Promise<Row[]> {
    return this.#tx.query(statement);
  }

  write(statement: SQL | Statement): void {
    this.#tx.write(statement);
  }

  /** The latest time that has been given out. */
  get clock(): Instant {
    return this.#clock;
  }

  /** A time later than any other in the project. */
  tick(): Instant {
    this.#clock = addMicroseconds(this.#clock, 1);
    return this.#clock;
  }

  emit(type: EventType, agentName: string | null, data: Record<string, unknown>): void {
    this.changed = true;
    this.events.push({ cursor: ++this.#cursor, type, agent_name: agentName, ts: this.#clock, data });
  }

  /** Runs work that is no result of the call, such as settling what has expired. */
  async housekeeping(work: () => Promise<unknown>): Promise<void> {
    const changed = this.changed;
    await work();
    this.changed = changed;
  }

  /** Runs `followUp` once, on the state that the write ends with. */
  beforeCommit(followUp: FollowUp): void {
    this.#followUps.add(followUp);
  }

  /** Runs the follow-ups and appends the events. Only the commit may come after. */
  async finish(): Promise<void> {
    for (const followUp of this.#followUps) await followUp(this);
    if (this.events.length === 0) return;
    const rows = this.events.map((event) => ({ project_id: this.projectId, ...event }));
    this.write(sql`
      with appended as (${insertRows(events, rows)})
      update ${projectLogs} set cursor = ${this.#cursor}, clock = ${this.#clock} where project_id = ${this.projectId}`);
  }
}
