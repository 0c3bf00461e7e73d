import { existsSync } from 'node:fs';
import { isOpen } from '../keeper/questions.ts';
import { hasEnded } from '../state/record.ts';
import { readReply } from '../state/replies.ts';
import { readResponse } from '../state/response.ts';
import { TURN_FILES, type Worker } from '../state/worker.ts';
import { recover } from './recover.ts';
import type { Runner } from './runner.ts';
import { requireWorker, visibleWorkers } from './workers.ts';

const RESPONSE_CHARACTERS = 16_000;
const TURNS_LISTED = 20;
const ENDED_LISTED = 30;

function pendingQuestion(worker: Worker) {
  const { state, questions } = worker.record;
  if (hasEnded(state)) return null;
  return questions.find((question) => isOpen(question) && !readReply(worker, question.question_id)) ?? null;
}

function artifactsOf(worker: Worker) {
  const names = Object.keys(TURN_FILES) as (keyof typeof TURN_FILES)[];
  const turns = Array.from({ length: worker.record.turn }, (_, index) => index + 1).slice(-TURNS_LISTED);
  return turns.flatMap((turn) => {
    const files = names
      .map((name) => [name, worker.turnFile(name, turn)] as const)
      .filter(([, path]) => existsSync(path));
    return files.length > 0 ? { turn, ...Object.fromEntries(files) } : [];
  });
}

function outline(worker: Worker) {
  const { worker_id, state, turn, provider, title, workspace, branch = null, created_ts } = worker.record;
  return { worker_id, state, turn, provider, task: title, workspace, branch, created_ts };
}

function detail(worker: Worker) {
  const { model, supervisor, project_key, base_commit, error, warnings } = worker.record;
  const response = readResponse(worker, RESPONSE_CHARACTERS);
  return {
    ...outline(worker),
    model: model ?? null,
    supervisor: supervisor ?? null,
    project_key,
    base_commit: base_commit ?? null,
    response: response?.text ?? null,
    ...(response?.truncated && {
      truncated: true,
      read_rest: `The response is whole in ${worker.turnFile('response')}`,
    }),
    error: error ?? null,
    pending_question: pendingQuestion(worker),
    artifacts: artifactsOf(worker),
    warnings,
  };
}

export async function workerStatus(runner: Runner, { worker_id }: { worker_id?: string }) {
  const workers = worker_id ? [requireWorker(runner, worker_id)] : visibleWorkers(runner).reverse();
  await Promise.all(workers.map((worker) => recover(runner, worker)));
  if (worker_id && workers[0]) return detail(workers[0]);

  const ended = workers.filter(({ record }) => hasEnded(record.state));
  const listed = [...workers.filter((worker) => !ended.includes(worker)), ...ended.slice(0, ENDED_LISTED)];
  return {
    workers: listed.map((worker) => ({ ...outline(worker), question_id: pendingQuestion(worker)?.question_id })),
    ...(listed.length < workers.length && { older_ended_workers: workers.length - listed.length }),
  };
}
