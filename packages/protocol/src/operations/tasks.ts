import * as z from 'zod';
import { unmergedFields } from '../checkout-records.ts';
import * as field from '../fields.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import {
  Attempt,
  Handover,
  pageOf,
  ReadyWhen,
  Reservation,
  Task,
  TaskStatus,
  Verdict,
  WhyNoTask,
  warnings,
} from '../records.ts';

const subject = field.nonBlank(field.subject);

const ifUpdatedTs = field.instant.optional().describe('Refuse if changed');

const details = {
  key: field.label.nullable().optional().describe('Your own unique id'),
  priority: z.int().min(0).max(4).optional().describe('0 first; 2 by default'),
  reviewer: field.agentName.nullable().optional().describe('An agent or human'),
  description: field.longText.optional(),
  assignee: field.agentName.nullable().optional(),
  pinned: z.boolean().optional().describe('Keep the assignee if its lease is lost'),
  role: field.label.nullable().optional(),
  depends_on: field.ids.optional(),
  ready_when: ReadyWhen.optional().describe('finished: dependencies may also fail'),
  paths: field.patterns.optional().describe('Reserved with the claim'),
  thread_id: field.threadId.nullable().optional(),
  max_attempts: z.int().min(1).max(1000).optional(),
  links: field.links.optional(),
};

export const taskOperations = {
  create_task: declare({
    method: 'POST',
    path: `${P}/tasks`,
    purpose: 'Add a task for an assignee, a role or anyone. You get mail when it ends.',
    effect: 'write',
    access: 'agent',
    tool: 'default',
    actor: 'agent_name',
    input: z.strictObject({ project_key: field.projectKey, agent_name: field.agentName, subject, ...details }),
    output: z.object({ task: Task, warnings }),
  }),

  list_tasks: declare({
    method: 'GET',
    path: `${P}/tasks`,
    purpose: 'List tasks, oldest first.',
    effect: 'read',
    long: true,
    access: 'read',
    tool: 'default',
    input: z.strictObject({
      project_key: field.projectKey,
      status: TaskStatus.optional(),
      assignee: field.agentName.optional(),
      ready: z.boolean().optional(),
      key: field.label.optional(),
      thread_id: field.threadId.optional(),
      query: field.subject.optional().describe('Words in its text'),
      limit: field.limit(500),
      after_id: field.position.optional(),
    }),
    output: pageOf(Task),
  }),

  read_task: declare({
    method: 'GET',
    path: `${P}/tasks/{task_id}`,
    purpose: 'One task, with its attempts.',
    effect: 'read',
    access: 'read',
    tool: 'worker',
    input: z.strictObject({
      project_key: field.projectKey,
      task_id: field.id,
      attempt: field.id.optional().describe('The last to list'),
    }),
    output: z.object({ task: Task, attempts: z.array(Attempt).describe('The latest that fit, oldest first') }),
  }),

  update_task: declare({
    method: 'PATCH',
    path: `${P}/tasks/{task_id}`,
    purpose: 'Edit a task, or set status: cancelled, pending to reopen it, or completed if done elsewhere.',
    effect: 'write',
    destructive: true,
    access: 'agent',
    tool: 'default',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      task_id: field.id,
      agent_name: field.agentName,
      status: z.enum(['pending', 'cancelled', 'completed']).optional(),
      note: field.note.optional().describe('Why; mailed to those affected'),
      if_updated_ts: ifUpdatedTs,
      subject: subject.optional(),
      ...details,
    }),
    output: z.object({ task: Task, warnings }),
  }),

  claim_task: declare({
    method: 'POST',
    path: `${P}/tasks/claim`,
    purpose:
      'Take the next ready task and its files, or get back yours. Keep claim_token. Your calls renew the lease; silence loses the task.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      task_id: field.id.optional(),
      lease_seconds: field.durationSeconds.optional().describe('900 by default'),
      wait_seconds: field.waitSeconds.describe('Up to 50'),
    }),
    output: z.object({
      task: Task.nullable(),
      claim_token: z.string().nullable(),
      resumed: z.boolean(),
      granted: z.array(Reservation),
      dependencies: z.array(Task),
      handovers: z.array(Handover),
      why: WhyNoTask.optional().describe('Given when task is null'),
      ...unmergedFields,
    }),
  }),

  finish_task: declare({
    method: 'POST',
    path: `${P}/tasks/{task_id}/finish`,
    purpose: 'End your claim and free its files: completed, failed, or pending to give the task back.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actorToken: 'claim_token',
    input: z.strictObject({
      project_key: field.projectKey,
      task_id: field.id,
      claim_token: field.label,
      status: z.enum(['completed', 'failed', 'pending']),
      result: field.longText.optional(),
      error: field.longText.optional(),
      evidence: field.jsonObject.optional().describe('Commits, files, checks'),
    }),
    output: z.object({
      task: Task,
      agent_name: z.string().describe('Whose claim it was'),
      warnings: warnings.optional(),
    }),
  }),

  review_task: declare({
    method: 'POST',
    path: `${P}/tasks/{task_id}/review`,
    purpose: 'As its reviewer, approve a task or send it back with a note.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      task_id: field.id,
      agent_name: field.agentName,
      verdict: Verdict,
      note: field.note.optional(),
      if_updated_ts: ifUpdatedTs,
    }),
    output: z.object({ task: Task }),
  }),
};
