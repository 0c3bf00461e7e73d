/** The report for people. It must read well in a terminal, and mean the same when pasted where Markdown is drawn. */
import type {
  AttemptOutcome,
  Attention,
  Decision,
  Instant,
  ReportedAttempt,
  ReportedTask,
  ReportedWait,
  ReportFacts,
} from '@agent-mail/protocol';
import { count, secondsBetween } from '@agent-mail/protocol';
import { code } from '../mail/markdown.ts';

/** Inline code that stands by itself, or else a word. */
const PIECE = /(`[^`]+`[.,:;!?)]*)(?= |$)|\S+/g;
/** What could be drawn as something else, or mention a person or an issue. */
const SPECIAL = /[\\`*_~<>[\]&|@#$]/;

/** Someone's text on one line. A word that Markdown might change becomes code, which needs no backslashes. */
export function asWritten(text: string): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.replace(PIECE, (piece, isCode) => (isCode || !SPECIAL.test(piece) ? piece : code(piece)));
}

const withText = (start: string, text: string | null | undefined) =>
  text?.trim() ? `${start}: ${asWritten(text)}` : start;
const minute = (instant: Instant) => `${instant.slice(0, 10)} ${instant.slice(11, 16)}`;

function duration(seconds: number): string {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const OUTCOMES: Record<AttemptOutcome, string> = {
  completed: 'completed',
  failed: 'failed',
  given_back: 'gave it back',
  lease_expired: 'went silent and lost it',
  revoked: 'lost it when its files were revoked',
  retired: 'retired',
  taken_back: 'had it taken back',
  cancelled: 'was stopped when it was cancelled',
  done_elsewhere: 'marked it as done elsewhere',
};

const DECISIONS: Record<Decision['kind'], string> = {
  answered: 'answered',
  defaulted: 'answered',
  approved: 'approved',
  sent_back: 'sent back',
  reopened: 'reopened',
  cancelled: 'cancelled',
};

const NEEDS: Record<Attention['kind'], string> = {
  blocked: 'Blocked',
  hil: 'Waiting for you',
  question: 'Question',
  stale: 'Silent',
  agent_failed: 'Failed agent',
  overdue_ack: 'Not acknowledged',
  task_failed: 'Failed task',
  task_unclaimable: 'Stranded task',
  review: 'Review',
  merge_conflict: 'Merge conflict',
  deadlock: 'Deadlock',
  starved: 'Long wait',
};

function attemptLine({ number, agent_name, outcome, seconds, result, error, review, reopened }: ReportedAttempt) {
  const time = seconds === null ? '' : ` ${outcome ? 'after' : 'for'} ${duration(seconds)}`;
  const verdict = review && (review.verdict === 'approve' ? 'approved' : 'sent back');
  const later = [
    review && `${verdict} by ${asWritten(review.by)}`,
    reopened && `reopened by ${asWritten(reopened.by)}`,
  ];
  const what = `${asWritten(agent_name)} ${outcome ? OUTCOMES[outcome] : 'has been working on it'}${time}`;
  return withText(`  - Attempt ${number}: ${[what, ...later].filter(Boolean).join(', ')}`, error || result);
}

function whereItIs({ commit, branch, merged }: ReportedTask): string {
  const state = merged === undefined ? 'not known to be merged' : merged ? 'merged' : '**not merged**';
  if (!commit) return state;
  return `${state} (${code(commit.slice(0, 10))}${branch ? ` on ${code(branch)}` : ''})`;
}

function taskLines(task: ReportedTask): string[] {
  const { id, key, subject, status, attempt_count, seconds, attempts } = task;
  const facts = [
    status === 'completed' ? whereItIs(task) : status.replace('_', ' '),
    count(attempt_count, 'attempt'),
    ...(seconds === null ? [] : [duration(seconds)]),
  ];
  const title = `**Task ${id}**${key === null ? '' : ` ${code(key)}`} ${asWritten(subject)}`;
  return [`- ${title}: ${facts.join(', ')}`, ...attempts.map(attemptLine)];
}

function decisionLine({ kind, by, ts, about, text, task_id, asker = '' }: Decision): string {
  const what = task_id === undefined ? `${asWritten(asker)}'s question` : `task ${task_id}`;
  const who = kind === 'defaulted' ? 'Time ran out, and the default' : asWritten(by ?? 'Someone');
  return withText(`- ${minute(ts)}: ${who} ${DECISIONS[kind]} ${what} (${asWritten(about)})`, text);
}

function waitedFor({ paths = [], lock, task_id, question_id, subject = '' }: ReportedWait): string {
  const files = paths.map(code).join(', ');
  if (question_id !== undefined) return `an answer (${asWritten(subject)})`;
  if (lock !== undefined) return `the lock ${code(lock)}`;
  return task_id === undefined ? files : `task ${task_id}${files && ` (${files})`}`;
}

function waitLine(wait: ReportedWait): string {
  const waited = wait.still_waiting ? 'has been waiting' : 'waited';
  return `- ${asWritten(wait.agent_name)} ${waited} ${duration(wait.seconds)} for ${waitedFor(wait)}`;
}

function needLines({ needs_you, unread_mail, until_ts }: ReportFacts): string[] {
  const lines = needs_you.map(({ kind, agent_name, since_ts, detail }) => {
    const age = duration(secondsBetween(since_ts, until_ts));
    return withText(`- **${NEEDS[kind]}** (${asWritten(agent_name)}, for ${age})`, detail);
  });
  if (unread_mail > 0) lines.push(`- ${count(unread_mail, 'unread message')}`);
  return lines.length > 0 ? lines : ['Nothing.'];
}

const section = (title: string, lines: string[]) => (lines.length > 0 ? [`## ${title}`, lines.join('\n')] : []);

export function reportMarkdown(projectName: string, facts: ReportFacts): string {
  const { since_ts, until_ts, thread_id, task_counts, tasks, decisions, waits, truncated } = facts;
  const finished = tasks.filter(({ status }) => status === 'completed');
  const failed = tasks.filter(({ status }) => status === 'failed');
  const others = tasks.filter(({ status }) => status !== 'completed' && status !== 'failed');
  const { pending, in_progress, in_review } = task_counts;
  return [
    `# Report on ${asWritten(projectName)}${thread_id === null ? '' : `, thread ${code(thread_id)}`}`,
    `From ${minute(since_ts)} to ${minute(until_ts)} UTC, ${count(finished.length, 'task')} finished and ${failed.length} failed. Now ${in_progress} in progress, ${in_review} in review and ${pending} pending.`,
    ...(truncated
      ? [
          '**More happened than a report lists, so the oldest is left out, of the counts too.** Choose a shorter period.',
        ]
      : []),
    ...section('Needs a person now', needLines(facts)),
    ...section('Finished', finished.flatMap(taskLines)),
    ...section('Failed', failed.flatMap(taskLines)),
    ...section('Worked on, and not finished', others.flatMap(taskLines)),
    ...section('Decided', decisions.map(decisionLine)),
    ...section('Longest waits', waits.map(waitLine)),
  ].join('\n\n');
}
