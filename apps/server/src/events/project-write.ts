import {
  AgentMailError,
  addMicroseconds,
  type EventData,
  type EventType,
  type Instant,
  type ProjectEvent,
} from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { insertInto, named, prepare, type Query } from '../db/query.ts';
import { one, type Session } from '../db/session.ts';
import { insertRows } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { events, projectLogs } from './tables.ts';

/** Where a project's log of events ends, and the time at which that was read. */
interface LogEnd {
  project_id: number;
  cursor: number;
  now: Instant;
}

/** A project at one time: in a write, or in a read that takes no lock. */
export type ProjectRead = Pick<ProjectWrite, 'projectId' | 'now' | 'query'>;

type FollowUp = (tx: ProjectWrite) => Promise<void>;

// The subquery puts the reading of the clock after the wait for the lock.
const lockProject = prepare<LogEnd>(sql`
  select project_id, cursor, greatest(clock_timestamp(), clock + interval '1 microsecond') as now
  from (select * from ${projectLogs} where project_id = ${sql.placeholder('projectId')} and not deleted for no key update) locked`);

const appendEvents = prepare(sql`
  with appended as (${insertRows(events, sql.placeholder('events'))})
  update ${projectLogs} set cursor = ${sql.placeholder('cursor')}, clock = ${sql.placeholder('clock')}
  where project_id = ${sql.placeholder('projectId')}`);

/**
 * A transaction that holds its project's lock. No other write of the project runs, on any server, until it ends:
 * so check-then-act is atomic, and the ids, cursors and times taken in it rise in commit order.
 */
export class ProjectWrite implements Session {
  readonly projectId: number;
  /** The database's clock, read once the lock was held. It decides every expiry in this write. */
  readonly now: Instant;
  readonly events: ProjectEvent[] = [];
  /**
   * Whether the call did what it was asked to, which every `emit` implies. Only then is its result stored under its
   * idempotency key; a call that changed nothing runs again when it is repeated.
   */
  changed = false;
  readonly #tx: Transaction;
  readonly #followUps = new Set<FollowUp>();
  #cursor: number;
  #clock: Instant;

  private constructor(tx: Transaction, logEnd: LogEnd) {
    this.#tx = tx;
    this.projectId = logEnd.project_id;
    this.#cursor = logEnd.cursor;
    this.now = logEnd.now;
    this.#clock = logEnd.now;
  }

  static async lock(tx: Transaction, projectId: number): Promise<ProjectWrite> {
    const [logEnd] = await tx.query(lockProject({ projectId }));
    if (!logEnd)
      throw new AgentMailError('project_not_found', 'The project was not found any more; it has been deleted.');
    return new ProjectWrite(tx, logEnd);
  }

  /** The first write of a new project, which nobody else can see yet. */
  static async ofNewProject(tx: Transaction): Promise<ProjectWrite> {
    const newLog = insertInto(projectLogs)
      .values({ cursor: 0, clock: sql`clock_timestamp()` })
      .returning(named({ project_id: projectLogs.project_id, cursor: projectLogs.cursor, now: projectLogs.clock }));
    return new ProjectWrite(tx, await one(tx.query(newLog)));
  }

  /** Queries that are started together, as in one `Promise.all`, share one round trip. */
  query<Row>(query: Query<Row>): Promise<Row[]> {
    return this.#tx.query(query);
  }

  /** Queues a statement, which travels with the next query or the commit. */
  queue(query: Query): void {
    this.#tx.queue(query);
  }

  /** A time later than any other in the project. */
  nextTime(): Instant {
    this.#clock = addMicroseconds(this.#clock, 1);
    return this.#clock;
  }

  emit<Type extends EventType>(type: Type, agentName: string | null, data: EventData<Type>): void {
    this.changed = true;
    this.events.push({ cursor: ++this.#cursor, type, agent_name: agentName, ts: this.#clock, data } as ProjectEvent);
  }

  /**
   * Runs work that commits with the call but leaves `changed` as it was, such as ending expired reservations. Without
   * this, a refusal that happened to do such work would be stored under its idempotency key and replayed for a day.
   */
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
    this.queue(appendEvents({ projectId: this.projectId, events: rows, cursor: this.#cursor, clock: this.#clock }));
  }
}
