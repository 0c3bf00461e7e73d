import { readFileSync } from 'node:fs';
import { HUMAN, isHuman } from '@agent-mail/protocol';
import { builtInProviders } from '../providers/built-in.ts';
import { threadOf } from '../service/connection.ts';
import { callerOf } from '../service/replies.ts';
import type { Question } from '../state/record.ts';
import type { Worker } from '../state/worker.ts';

/** The caller and the person, so that `worker_reply` and the web inbox can each answer. */
export function addresseesOf(worker: Worker): string[] {
  const caller = callerOf(worker);
  return caller ? [caller, HUMAN] : [HUMAN];
}

function briefing(worker: Worker): string {
  const { project_key, workspace, worktree, branch } = worker.record;
  const location = worktree ? `a git worktree of your own, on the branch ${branch}` : 'which others may be editing too';
  return `You are ${worker.id}, a worker in the Agent Mail project ${JSON.stringify(project_key)}. You are registered already.

- Work in ${workspace}, ${location}. Do not commit, merge or push unless the task says so.
- Reserve files with file_reservation_paths, by their absolute paths, before you edit them.
- Nobody reads along. If you need a decision, call ask_question with to ${JSON.stringify(addresseesOf(worker))} and thread_id "${threadOf(worker)}". Then end your turn without waiting: the answer will be your next prompt.
- Your last message is your result. Say what you changed, what you checked and what is left.

Your task:

${readFileSync(worker.file('task.md'), 'utf8')}`;
}

function speaker(name: string | null): string {
  if (name === null) return 'The agent that gave you the task';
  return isHuman(name) ? 'The person' : `The agent ${name}`;
}

function answerText({ question_id, answer }: Question): string | undefined {
  if (answer?.is_default) return answer.text;
  return answer && `${speaker(answer.from)} answered your question ${question_id}:\n\n${answer.text}`;
}

/** The next turn's prompt. The task is repeated if no earlier turn got as far as a conversation. */
export function promptFor(worker: Worker): string {
  const { provider, conversation, questions, followup, briefed } = worker.record;
  const knowsTask = builtInProviders.has(provider) ? conversation !== undefined : briefed;
  return [
    !knowsTask && briefing(worker),
    ...questions.map(answerText),
    followup && `A follow-up to your task:\n\n${followup}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
