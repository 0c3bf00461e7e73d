/** The account of a period, from stored facts alone. */
import {
  AgentMailError,
  addSeconds,
  countNeedsYou,
  type Instant,
  LIMITS,
  needsPerson,
  type ReportedWait,
  type ReportFacts,
  secondsBetween,
} from '@agent-mail/protocol';
import { selectNow } from '../db/clock.ts';
import { readWhatMayNeedYou } from '../oversight/needs-you.ts';
import { listWaits } from '../oversight/waits.ts';
import type { Call, Handler } from '../projects/call.ts';
import { countTasks } from '../tasks/counts.ts';
import { settleLeasesIfDue } from '../tasks/leases.ts';
import { LONGEST_WAITS, readHistory } from './history.ts';
import { reportMarkdown } from './markdown.ts';
import type { Period } from './period.ts';
import { requireThread, thoseOfThread } from './thread.ts';
import { readWorkedTasks } from './worked-tasks.ts';

const DEFAULT_SECONDS = 12 * 3600;
/** Shorter waits are the queue at work, and no news. */
const SHORTEST_WAIT_SECONDS = 1;

async function periodOf(call: Call, since?: Instant, threadId?: string): Promise<Period> {
  const { db, project, signal } = call;
  if (threadId !== undefined) await requireThread(call, threadId);
  const until = await selectNow(db);
  if (since !== undefined && since > until)
    throw new AgentMailError(
      'invalid_input',
      `The period would start at ${since}, which is still to come. Give an earlier time.`,
    );
  return { db, projectId: project.id, since: since ?? addSeconds(until, -DEFAULT_SECONDS), until, threadId, signal };
}

async function currentWaits(call: Call, until: Instant): Promise<ReportedWait[]> {
  const { waits } = await listWaits({ project_key: call.project.record.slug }, call);
  // An assignee whose task is not ready has asked for nothing, and may be busy with other things.
  return waits
    .filter(({ request_id, question_id }) => (request_id ?? question_id) !== undefined)
    .map(({ agent_name, since_ts, paths, lock, task_id, question_id, subject }) => ({
      agent_name,
      since_ts,
      seconds: secondsBetween(since_ts, until),
      still_waiting: true,
      ...{ paths: paths?.slice(0, LIMITS.waitedPaths), lock, task_id, question_id, subject },
    }));
}

function longestOf(waits: ReportedWait[]): ReportedWait[] {
  const shortFirst = waits
    .filter(({ seconds }) => seconds >= SHORTEST_WAIT_SECONDS)
    .sort((a, b) => a.seconds - b.seconds);
  // One call can make several requests at once, and the longest stands for them.
  const byCall = new Map(shortFirst.map((wait) => [`${wait.agent_name} ${wait.since_ts}`, wait]));
  return [...byCall.values()].sort((a, b) => b.seconds - a.seconds).slice(0, LONGEST_WAITS);
}

export const readReport: Handler<'read_report'> = async ({ since_ts, thread_id }, call) => {
  await settleLeasesIfDue(call);
  const period = await periodOf(call, since_ts, thread_id);
  const worked = await readWorkedTasks(period);
  const team = [...new Set(worked.tasks.flatMap(({ attempts }) => attempts.map(({ agent_name }) => agent_name)))];
  const history = await readHistory(period, thread_id === undefined ? undefined : team);
  const waits = await thoseOfThread(period, team, [...history.waits, ...(await currentWaits(call, period.until))]);

  const { attention, unread } = await readWhatMayNeedYou(call);
  const needs_you = await thoseOfThread(period, team, attention.filter(needsPerson));
  const ofThread = unread.filter((message) => thread_id === undefined || message.thread_id === thread_id);

  const facts: ReportFacts = {
    since_ts: period.since,
    until_ts: period.until,
    thread_id: thread_id ?? null,
    needs_you,
    unread_mail: countNeedsYou(needs_you, ofThread) - needs_you.length,
    task_counts: await countTasks(call.db, call.project.id, thread_id),
    tasks: worked.tasks,
    decisions: history.decisions,
    waits: longestOf(waits),
    truncated: worked.truncated || history.truncated,
  };
  return { ...facts, markdown: reportMarkdown(call.project.record.slug, facts) };
};
