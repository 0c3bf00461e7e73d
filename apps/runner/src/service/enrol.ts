import type { Checkout } from '@agent-mail/checkout';
import { AgentMailError, type Client } from '@agent-mail/client';
import type { WorkerRecord } from '../state/record.ts';

/** A server with tokens never reads its disk, so the directories of one repository are tried and joined from here. */
export async function projectOf(client: Client, source: string, checkout: Checkout | undefined): Promise<string> {
  const keys = [...new Set(checkout ? [checkout.root, checkout.repository] : [source])];
  for (const project_key of keys) {
    try {
      return (await client.read_project({ project_key })).human_key;
    } catch (error) {
      if (!(error instanceof AgentMailError && error.code === 'project_not_found')) throw error;
    }
  }
  return (await client.ensure_project({ human_key: checkout?.repository ?? source, roots: keys })).human_key;
}

type Enrolment = Pick<WorkerRecord, 'worker_id' | 'project_key' | 'provider' | 'model' | 'title' | 'supervisor'>;

/** Registers the worker, which also ends a retirement, and notes where the project's events stand. */
export async function enrol(client: Client, { project_key, ...worker }: Enrolment) {
  const agent = await client.register_agent({
    project_key,
    name: worker.worker_id,
    program: worker.provider,
    model: worker.model,
    task_description: worker.title,
    supervisor: worker.supervisor,
  });
  const { cursor } = await client.project_status({ project_key });
  return { supervisor: agent.supervisor ?? undefined, service_cursor: cursor };
}
