import { AGENT_NAME_FORMAT, AgentMailError, quote } from '@agent-mail/protocol';
import { Worker } from '../state/worker.ts';
import { isAllowed } from '../workspace/allowed.ts';
import type { Runner } from './runner.ts';

/** Runners share a state folder, and each sees the workers under its own allowed directories. */
export function visibleWorkers({ stateDir, allowed }: Runner): Worker[] {
  return Worker.loadAll(stateDir).filter(({ record }) => isAllowed(record.source, allowed));
}

export function findWorker({ stateDir, allowed }: Runner, id: string): Worker | undefined {
  const worker = AGENT_NAME_FORMAT.test(id) ? Worker.load(stateDir, id.toLowerCase()) : undefined;
  return worker && isAllowed(worker.record.source, allowed) ? worker : undefined;
}

export function requireWorker(runner: Runner, id: string): Worker {
  const worker = findWorker(runner, id);
  if (worker) return worker;
  throw new AgentMailError(
    'not_found',
    `No worker ${quote(id)} is under this runner's allowed directories. worker_status with no worker_id lists them.`,
  );
}

/** The runner's token is for its own server, and goes to no other. */
export function requireSameServer({ url }: Runner, { id, record }: Worker): void {
  if (record.url === url) return;
  throw new AgentMailError(
    'forbidden',
    `${id} belongs to the server at ${record.url}, and this runner uses ${url}. Use a runner with that AGENT_MAIL_URL.`,
  );
}
