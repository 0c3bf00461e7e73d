/**
 * Looks for the ready task whose files are free for an agent: its own tasks first, then by priority, then the oldest.
 * Thousands may be held, so each write compares one page of them, and the search goes on in the next.
 */

import { AgentMailError } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { AgentRow } from '../agents/tables.ts';
import { equalsAsRange } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { MoreToDo } from '../events/steps.ts';
import type { NestedProject } from '../projects/nested.ts';
import { admissionFor, findHold, type HeldTask, isFor } from './claimable.ts';
import { noteHeld } from './offers.ts';
import { DEPENDENCY_COUNT, ROOM_TO_COMPARE, selectFitting } from './page.ts';
import { type TaskRow, tasks } from './tables.ts';

/** Most claims take one of the first few tasks. */
const FIRST_PAGE = 100;
const LATER_PAGE = 200;
/** After this long spent comparing paths, a write leaves the rest of its page to the next. */
const COMPARING_MS = 50;
/** A claim lists and queues for this many held tasks. Of the others it hears from the round of offers. */
export const MOST_HELD = 5;

type Candidate = Pick<TaskRow, 'id' | 'priority' | 'assignee' | 'paths' | 'also_covers'>;
type Rank = Pick<TaskRow, 'priority' | 'id'>;
/** The last tasks looked at, among the agent's own tasks and among the unassigned ones. */
type Place = { own: Rank; unassigned: Rank };
/** `held` has the first tasks that the agent could have taken but for their files. */
type Found = { freeId: number } | { held: HeldTask[] };

const BEFORE_ALL: Rank = { priority: 0, id: 0 };
const START: Place = { own: BEFORE_ALL, unassigned: BEFORE_ALL };

function selectCandidates(tx: ProjectWrite, agent: AgentRow, after: Place, limit: number) {
  // The order holds the planner to the index of assignees.
  const next = (isAssigned: SQL, { priority, id }: Rank) => sql`
    select id, priority, assignee, paths, also_covers, ${DEPENDENCY_COUNT} from ${tasks}
    where project_id = ${tx.projectId} and ready and ${isAssigned} and (priority, id) > (${priority}, ${id})
    order by assignee, priority, id limit ${limit}`;
  const own = next(equalsAsRange(sql`assignee`, agent.name), after.own);
  const unassigned = next(sql`assignee is null and ${isFor(agent)}`, after.unassigned);
  const order = sql`assignee is null, priority, id`;
  const page = sql`select * from ((${own}) union all (${unassigned})) both_kinds order by ${order} limit ${limit}`;
  return selectFitting<Candidate>(tx, page, ROOM_TO_COMPARE, order);
}

export class FreeTaskSearch {
  readonly #nested: NestedProject[];
  readonly #budgetMs: number;
  readonly #signal?: AbortSignal;
  #after = START;
  #spentMs = 0;

  constructor(nested: NestedProject[], budgetMs: number, signal?: AbortSignal) {
    this.#signal = signal;
    this.#nested = nested;
    this.#budgetMs = budgetMs;
  }

  /** Whether it has taken more than one write, so that tasks may have changed behind it. */
  get tookSteps(): boolean {
    return this.#after !== START;
  }

  /** Throws `MoreToDo` until it has an answer. */
  async goOn(tx: ProjectWrite, agent: AgentRow): Promise<Found> {
    const startedAt = performance.now();
    const page = await this.#comparePage(tx, agent, this.#after, this.tookSteps ? LATER_PAGE : FIRST_PAGE);
    if ('freeId' in page) return page;
    noteHeld(tx, page.held);
    if (!page.next) {
      // The queue needs what holds the first tasks now, and not what did in an earlier write.
      return this.tookSteps ? this.#comparePage(tx, agent, START, MOST_HELD) : page;
    }
    if (this.#signal?.aborted) throw new AgentMailError('unavailable', 'The claim was given up when its caller left.');
    this.#after = page.next;
    this.#spentMs += performance.now() - startedAt;
    if (this.#spentMs < this.#budgetMs) throw new MoreToDo();
    throw new AgentMailError(
      'too_large',
      'So many ready tasks have their files held that looking for a free one takes too long. Claim one by its task_id, or ask again once files are released.',
    );
  }

  /** `next` is where to go on, unless the page was the last. */
  async #comparePage(
    tx: ProjectWrite,
    agent: AgentRow,
    after: Place,
    limit: number,
  ): Promise<Found & { next?: Place }> {
    const { rows, isCut } = await selectCandidates(tx, agent, after, limit);
    const admission = await admissionFor(tx, rows, this.#nested);
    const deadline = performance.now() + COMPARING_MS;
    const held: HeldTask[] = [];
    const next = { ...after };
    for (const task of rows) {
      const hold = await findHold(agent.name, task, admission);
      if (!hold) return { freeId: task.id };
      held.push(hold);
      next[task.assignee ? 'own' : 'unassigned'] = task;
      if (performance.now() > deadline) break;
    }
    const isLast = held.length === rows.length && rows.length < limit && !isCut;
    return isLast ? { held } : { held, next };
  }
}
