import * as z from 'zod';
import { UnmergedTask } from '../checkout-records.ts';
import { EVENT_TYPES, ProjectEvent } from '../events.ts';
import * as field from '../fields.ts';
import { LIMITS } from '../limits.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import {
  Agent,
  AgentState,
  Attention,
  Message,
  questionTimeout,
  ShutdownRequest,
  TaskStatus,
  warnings,
} from '../records.ts';

const knownTypes = new Set(EVENT_TYPES.flatMap((type) => [type, `${type.split('.')[0]}.*`]));
const eventType = z
  .string()
  .refine((type) => knownTypes.has(type), `is no event type; use one of ${[...knownTypes].join(', ')}`);

/** What a question may have beside its words. */
const questionTerms = {
  options: z.array(field.nonBlank(field.subject)).max(LIMITS.options).optional(),
  timeout_seconds: field.durationSeconds.optional(),
  default_answer: field.nonBlank(field.subject).optional().describe('Given after timeout_seconds'),
};

export const oversightOperations = {
  report_status: declare({
    method: 'POST',
    path: `${P}/agents/{agent_name}/status`,
    purpose:
      'Report your state or stage, or just a heartbeat, every few minutes. blocked mails your supervisor; hil asks the human. Both need a reason; then wait in fetch_inbox.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      state: AgentState.optional(),
      reason: field.note.optional(),
      stage: field.text(LIMITS.idCharacters).optional(),
      turn_count: z.int().min(0).optional(),
      error_type: field.text(LIMITS.idCharacters).optional(),
      error: field.note.optional().describe('Does not fail your task'),
      ...questionTerms,
    }),
    output: Agent.extend({
      question_id: z.int().optional().describe('While in hil, the open question'),
      ...questionTimeout,
    }),
  }),

  ask_question: declare({
    method: 'POST',
    path: `${P}/questions`,
    purpose: 'Ask the human (the default) or agents a question. The answer comes as mail.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'sender_name',
    input: z.strictObject({
      project_key: field.projectKey,
      sender_name: field.agentName,
      question: field.nonBlank(field.longText),
      to: field.recipients.optional(),
      ...questionTerms,
      thread_id: field.threadId.optional(),
    }),
    output: Message.extend({ question_id: z.int(), ...questionTimeout, warnings }),
  }),

  answer_question: declare({
    method: 'POST',
    path: `${P}/questions/{question_id}/answer`,
    purpose: "Answer a question (question_id is its message's id), or withdraw your own.",
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'sender_name',
    input: z.strictObject({
      project_key: field.projectKey,
      question_id: field.id,
      sender_name: field.agentName,
      answer: field.nonBlank(field.longText),
    }),
    output: Message,
  }),

  request_shutdown: declare({
    method: 'POST',
    path: `${P}/shutdowns`,
    purpose: 'Ask agents (all by default) to stop. Answers come as mail.',
    effect: 'write',
    access: 'project',
    tool: 'default',
    actor: 'sender_name',
    input: z.strictObject({
      project_key: field.projectKey,
      sender_name: field.agentName,
      to: field.recipients.min(1, 'is empty; name the agents, or leave it out to ask all').optional(),
      reason: field.note.optional(),
    }),
    output: Message.extend({ warnings }),
  }),

  list_shutdowns: declare({
    method: 'GET',
    path: `${P}/shutdowns`,
    purpose: `Each agent's latest shutdown request and its answer, among the last ${LIMITS.shutdownsListed} requests.`,
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey }),
    output: z.object({ items: z.array(ShutdownRequest) }),
  }),

  acknowledge_shutdown: declare({
    method: 'POST',
    path: `${P}/agents/{agent_name}/shutdown`,
    purpose: 'Answer a shutdown request. Accepting frees your files and tasks and retires you; then stop.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      accept: z.boolean().default(true),
      reason: field.note.optional(),
    }),
    output: Agent,
  }),

  read_events: declare({
    method: 'GET',
    path: `${P}/events`,
    purpose: 'Follow every change in order. Pass next_cursor as after.',
    effect: 'read',
    access: 'read',
    tool: 'default',
    input: z.strictObject({
      project_key: field.projectKey,
      after: field.position.default(0),
      types: z.array(eventType).max(100).optional().describe('Such as message.sent or task.*'),
      agent: field.agentName.optional().describe('Only events of this agent'),
      limit: field.limit(100),
      wait_seconds: field.waitSeconds.describe('Up to 50'),
    }),
    output: z.object({ events: z.array(ProjectEvent), next_cursor: z.int(), has_more: z.boolean() }),
  }),

  project_status: declare({
    method: 'GET',
    path: `${P}/status`,
    purpose: 'The agents, task counts, and what holds the project up. Start here when supervising.',
    effect: 'read',
    access: 'read',
    tool: 'default',
    input: z.strictObject({ project_key: field.projectKey }),
    output: z.object({
      agents: z.array(Agent),
      task_counts: z.record(TaskStatus, z.int()),
      attention: z.array(Attention),
      unmerged_tasks: z
        .array(UnmergedTask)
        .optional()
        .describe('Completed, with a commit that has not reached the base'),
      cursor: z.int(),
    }),
  }),
};
