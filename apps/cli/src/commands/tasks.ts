import { type Attempt, type Output, shorten, type Task, type TaskStatus } from '@agent-mail/protocol';
import { utcTime } from '../output/phrases.ts';
import { print } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { allPages, type CommonOptions, openSession } from './session.ts';

interface TasksOptions extends CommonOptions {
  status?: TaskStatus;
  assignee?: string;
  ready?: boolean;
  key?: string;
  thread?: string;
  query?: string;
}

/** Leaves room for the subject. One task is printed with the whole of it. */
const WAIT_LENGTH = 40;
const NO_TASKS = `No tasks. Import a plan with "agent-mail tasks import FILE", or add one with: agent-mail call create_task '{"subject":"Fix the login"}'`;

const indented = (text: string) => `    ${text.trimEnd().replaceAll('\n', '\n    ')}`;

const waitOf = ({ status, reviewer, waits_for }: Task) =>
  status === 'in_review' ? `a review by ${reviewer}` : (waits_for?.detail ?? '');

function statusOf({ status, ready, waits_for, merged }: Task): string {
  if (ready && !waits_for) return `${status}, ready`;
  return merged === false ? `${status}, not merged` : status;
}

function printTasks(tasks: Task[], whenEmpty = ''): void {
  printTable(
    tasks,
    {
      ID: ({ id }) => id,
      ...(tasks.some(({ key }) => key) && { KEY: ({ key }: Task) => key }),
      PRI: ({ priority }) => priority,
      STATUS: statusOf,
      AGENT: ({ owner, assignee }) => owner ?? assignee,
      ...(tasks.some(waitOf) && { 'WAITS FOR': (task: Task) => shorten(waitOf(task), WAIT_LENGTH) }),
      SUBJECT: ({ subject }) => subject,
    },
    whenEmpty,
  );
}

function describeAttempt(attempt: Attempt, task: Task): string {
  const { number, agent_name, started_ts, ended_ts, outcome, result, error, review, reopened } = attempt;
  const time = ended_ts ?? started_ts;
  const decided = (what: string, { by, note }: { by: string; note: string | null }) =>
    `${what} by ${by}${note ? `: ${note}` : ''}`;
  const details = [
    // The task's own result and error are printed already.
    result !== task.result && result,
    error !== task.error && error,
    review && decided(review.verdict === 'approve' ? 'Approved' : 'Sent back', review),
    reopened && decided('Reopened', reopened),
  ];
  const heading = `${number}. ${agent_name}${time ? `, ${utcTime(time)}` : ''}: ${outcome ?? 'running'}`;
  return [heading, ...details.flatMap((text) => (text ? indented(text) : []))].join('\n');
}

function printTask({ task, attempts }: Output<'read_task'>): void {
  printTasks([task]);
  const { description, paths, result, error, evidence, commit, branch } = task;
  const texts = {
    'Waits for': waitOf(task).length > WAIT_LENGTH && waitOf(task),
    Description: description,
    Thread: task.thread_id,
    'Depends on': task.depends_on.join(', '),
    Reviewer: task.reviewer,
    Paths: paths.join('\n'),
    Commit: commit && (branch ? `${commit} on ${branch}` : commit),
    Result: result,
    Error: error,
    Evidence: evidence && JSON.stringify(evidence, null, 2),
    Attempts: attempts.map((attempt) => describeAttempt(attempt, task)).join('\n'),
  };
  for (const [heading, text] of Object.entries(texts)) {
    if (text) print(`\n${heading}\n${indented(text)}`);
  }
}

export async function runTasks(task_id: number | undefined, options: TasksOptions): Promise<void> {
  const { client, project_key, show } = await openSession(options);
  if (task_id !== undefined) return show(await client.read_task({ project_key, task_id }), printTask);
  const { status, assignee, ready, key, thread: thread_id, query } = options;
  const filters = { status, assignee, ready, key, thread_id, query };
  const page = await allPages((from) => client.list_tasks({ project_key, ...filters, ...from }));
  const isFiltered = Object.values(filters).some((value) => value !== undefined);
  show(page, ({ items }) => printTasks(items, isFiltered ? 'No task matches.' : NO_TASKS));
}
