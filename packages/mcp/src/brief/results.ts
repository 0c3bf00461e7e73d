/** What certain results lose in the brief form, before the rules for all records apply. */
import type { OperationName, Output } from '@agent-mail/protocol';
import { isJsonObject, type JsonObject, without } from '../json.ts';
import { briefSummary } from './summary.ts';

/** What it is doing. `list_agents` and `whois` say what it is. */
const atWork = (agent: JsonObject) =>
  without(agent, 'id', 'program', 'model', 'role', 'supervisor', 'turn_count', 'last_active_ts');

/** The sender knows what it has written. */
const sent = (message: JsonObject) => without(message, 'subject', 'body_md', 'kind', 'importance', 'ack_required');

/** Its owner has read the description, and its reviewer the result. */
function settled({ task, ...others }: Output<'review_task'>): JsonObject {
  const { id, key, subject, status, reviewer, commit, branch } = task;
  return { task: { id, key, subject, status, reviewer, commit, branch }, ...others };
}

/** A part of one long text. The task's other fields would be paid for with each part, and could crowd the text out. */
function partOnly(result: JsonObject): JsonObject {
  if (!isJsonObject(result.task) || !('offset' in result.task)) return result;
  const { id, status, updated_ts, description, result: outcome, error, evidence, offset } = result.task;
  return { task: { id, status, updated_ts, description, result: outcome, error, evidence, offset } };
}

const TRIMS: { [Name in OperationName]?: (result: Output<Name>) => JsonObject } = {
  send_message: sent,
  reply_message: sent,
  ask_question: sent,
  request_shutdown: sent,
  summarize_thread: briefSummary,
  report_status: (agent) => without(atWork(agent), 'task_description'),
  read_task: partOnly,
  finish_task: settled,
  review_task: settled,
  project_status: ({ agents, task_counts, ...others }) => ({
    agents: agents.map(atWork),
    task_counts: Object.fromEntries(Object.entries(task_counts).filter(([, count]) => count > 0)),
    ...others,
  }),
};

export function trimmed(toolName: string, result: JsonObject): JsonObject {
  const trim = TRIMS[toolName as OperationName] as ((result: JsonObject) => JsonObject) | undefined;
  return trim ? trim(result) : result;
}
