/**
 * Announces what has run out, gone stale, become ready or deadlocked. No answer depends on it, since queries go by the
 * clock. It works under the project's lock, so any number of servers may run it and each thing is announced once.
 */
import { AGENT_NEWS } from '@agent-mail/protocol';
import { and, eq, not, sql } from 'drizzle-orm';
import { isStale } from '../agents/liveness.ts';
import { agents } from '../agents/tables.ts';
import { select, update } from '../db/query.ts';
import { isAnyOf } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { DELETED_PROJECTS } from '../events/queries.ts';
import { MoreToDo } from '../events/steps.ts';
import type { Log } from '../log.ts';
import { fileNewWords } from '../mail/search/file-new-words.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import { questions } from '../mail/tables.ts';
import type { CoreServices } from '../projects/call.ts';
import { forgetOldKeys } from '../projects/idempotency.ts';
import { type Repeating, repeat } from '../repeat.ts';
import { reviewDue } from '../reservations/queue/review.ts';
import { requests, reservations } from '../reservations/tables.ts';
import { settleLeases } from '../tasks/leases.ts';
import { offerReadyTasks, projectsWithOffersDue } from '../tasks/offer-round.ts';
import { withUncheckedDependents } from '../tasks/readiness.ts';
import { lapsedReturns } from '../tasks/returns.ts';
import { tasks } from '../tasks/tables.ts';
import type { Timings } from '../timings.ts';
import { thoseWithWork } from './attention.ts';
import { announceDeadlocks } from './deadlocks.ts';
import { giveDueDefaults } from './default-answers.ts';

const STALE_PER_STEP = 100;

const newlyStale = (staleSeconds: number) => and(not(agents.stale_announced), isStale(staleSeconds));

async function announceStale(tx: ProjectWrite, staleSeconds: number): Promise<void> {
  const longestSilent = select({ id: agents.id })
    .from(agents)
    .where(and(eq(agents.project_id, tx.projectId), newlyStale(staleSeconds)))
    .orderBy(agents.last_active_ts)
    .limit(STALE_PER_STEP);
  const stale = await tx.query(
    update(agents)
      .set({ stale_announced: true })
      // Tested again, since activity is noted outside the lock.
      .where(and(isAnyOf(agents.id, sql`array(${longestSilent})`), newlyStale(staleSeconds)))
      .returning(),
  );
  for (const { name, last_active_ts } of stale) tx.emit('agent.stale', name, { last_active_ts });

  const working = await thoseWithWork(tx, tx.projectId, stale);
  // An idle agent that holds nothing may just be asleep until mail comes, and one that has ended has said so itself.
  const unfinished = stale.filter((agent) => working.includes(agent) || agent.state === 'blocked');
  await sendSystemMail(
    tx,
    unfinished.map(({ name, supervisor, state, last_active_ts }) => ({
      to: supervisor ? [supervisor] : [],
      subject: `${name} ${AGENT_NEWS.stale}`,
      body: `${name} has been silent since ${last_active_ts}, in the state ${state}. whois shows what it holds, and retire_agent frees it.`,
    })),
  );
  if (stale.length === STALE_PER_STEP) throw new MoreToDo();
}

type SweeperServices = CoreServices & { timings: Timings };

export async function sweep({ db, writer, staleSeconds, timings }: SweeperServices): Promise<void> {
  const answerSeconds = timings.offerAnswerMs / 1000;
  const due = await db.query<{ project_id: number }>(sql`
    select project_id from ${reservations} where released_ts is null and expires_ts <= statement_timestamp()
    union select project_id from ${tasks} where status = 'in_progress' and lease_expires_ts <= statement_timestamp()
    union select project_id from (${lapsedReturns()}) lapsed
    union select project_id from (${withUncheckedDependents()}) unchecked
    union select project_id from ${requests} where due_ts <= statement_timestamp()
    union select project_id from ${requests} where deadlock_check_ts <= statement_timestamp()
    union select project_id from ${questions} where status = 'open' and expires_ts <= statement_timestamp()
    union select project_id from ${agents} where ${newlyStale(staleSeconds)}
    union ${projectsWithOffersDue(answerSeconds)}
    except ${DELETED_PROJECTS}`);
  const failures: unknown[] = [];
  for (const { project_id } of due) {
    // One project's trouble must not hold up the news in the others.
    await writer
      .write(project_id, async (tx) => {
        await announceStale(tx, staleSeconds);
        await settleLeases(tx);
        await giveDueDefaults(tx);
        await reviewDue(tx);
        await announceDeadlocks(tx);
        await offerReadyTasks(tx, answerSeconds);
      })
      .catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

export function startSweeper(services: SweeperServices, { sweepMs, forgetKeysMs }: Timings, log: Log): Repeating {
  const onError = (error: unknown) => log.warn({ err: error }, 'A sweep failed; it will be tried again');
  const jobs = [
    repeat(sweepMs, () => sweep(services), onError),
    repeat(sweepMs, () => fileNewWords(services.db), onError),
    repeat(forgetKeysMs, () => forgetOldKeys(services.db), onError),
  ];
  return {
    async stop() {
      await Promise.all(jobs.map((job) => job.stop()));
    },
  };
}
