import { AgentMailError, LIMITS } from '@agent-mail/protocol';
import { asType } from '../input/coerce.ts';
import { AFTER_ID, BEFORE_ID, fitPage } from '../results/page.ts';
import { type Caller, invoke, type ListAnswer } from '../tool.ts';
import { everyRow } from './every-row.ts';
import type { ResourceAddress } from './resource-uri.ts';
import { withAliases } from './result-aliases.ts';

type Reader = (address: ResourceAddress, caller: Caller) => Promise<unknown>;

function option({ query }: ResourceAddress, name: string, type: 'integer' | 'boolean'): unknown {
  const value = query.get(name);
  return value ? asType(value, type) : undefined;
}

function projectOf({ query }: ResourceAddress, { defaults }: Caller): string {
  const project = query.get('project') || defaults?.project;
  if (project) return project;
  throw new AgentMailError('invalid_input', 'The URI names no project; add ?project= with its slug or key.');
}

const asMessages = ({ rows, notes }: ListAnswer) => ({ messages: rows, ...notes });

const readProjects: Reader = (_address, caller) => everyRow('list_projects', {}, caller);

const readProject: Reader = async ({ subject: project_key }, caller) => ({
  ...withAliases(await invoke('read_project', { project_key }, caller), caller),
  agents: await everyRow('list_agents', { project_key }, caller),
});

const readAgents: Reader = async ({ subject: project_key }, caller) => ({
  agents: await everyRow('list_agents', { project_key }, caller),
});

const readReservations: Reader = async (address, caller) => {
  const list = (active_only: unknown) =>
    everyRow('list_file_reservations', { project_key: address.subject, active_only }, caller);
  const activeOnly = option(address, 'active_only', 'boolean') ?? true;
  const rows = await list(activeOnly);
  // Only the database's clock can say what has expired.
  const active = new Set((activeOnly ? rows : await list(true)).map(({ id }) => id));
  return rows.map((row) => ({ ...row, path_pattern: row.requested_pattern, active: active.has(row.id) }));
};

const readInbox: Reader = async (address, caller) => {
  const input = {
    project_key: projectOf(address, caller),
    agent_name: address.subject,
    limit: option(address, 'limit', 'integer'),
    before_id: option(address, 'before_id', 'integer'),
    include_bodies: option(address, 'include_bodies', 'boolean'),
  };
  return asMessages(fitPage(await invoke('fetch_inbox', input, caller), BEFORE_ID, caller));
};

const readThread: Reader = async (address, caller) => {
  const input = {
    project_key: projectOf(address, caller),
    thread_id: address.subject,
    limit: option(address, 'limit', 'integer') ?? LIMITS.page,
    after_id: option(address, 'after_id', 'integer'),
  };
  return asMessages(fitPage(await invoke('read_thread', input, caller), AFTER_ID, caller));
};

export const readersByKind = new Map([
  ['projects', readProjects],
  ['project', readProject],
  ['agents', readAgents],
  ['file_reservations', readReservations],
  ['inbox', readInbox],
  ['thread', readThread],
]);
