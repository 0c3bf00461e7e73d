import * as z from 'zod';
import * as field from '../fields.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import { Lock, Wait } from '../queue-records.ts';
import { time, warnings } from '../records.ts';

const ownLock = {
  project_key: field.projectKey,
  agent_name: field.agentName,
  lock: field.nonBlank(field.label),
  run: field.label.optional().describe("Tells one agent's commands apart, so that they too exclude each other"),
};

export const queueOperations = {
  acquire_lock: declare({
    method: 'POST',
    path: `${P}/locks`,
    purpose: 'Take a named lock on what is no file: a build, a port, a merge. Ask again to extend it.',
    effect: 'write',
    access: 'agent',
    tool: 'none',
    actor: 'agent_name',
    input: z.strictObject({
      ...ownLock,
      ttl_seconds: field.durationSeconds.default(3600),
      exclusive: z.boolean().default(true),
      reason: field.note.optional(),
      wait_seconds: field.waitSeconds,
      notify: z.boolean().default(false),
    }),
    output: Lock,
  }),

  renew_lock: declare({
    method: 'POST',
    path: `${P}/locks/renew`,
    purpose: 'Extend a lock that you still hold. One that has been lost gives lease_expired, and is not taken again.',
    effect: 'write',
    access: 'agent',
    tool: 'none',
    actor: 'agent_name',
    input: z.strictObject({
      ...ownLock,
      ttl_seconds: field.durationSeconds.optional().describe('It then lasts at least this long from now'),
      extend_seconds: field.durationSeconds.optional().describe('Added to its expiry. 1800 if neither is given'),
    }),
    output: Lock,
  }),

  release_lock: declare({
    method: 'POST',
    path: `${P}/locks/release`,
    purpose: 'Release a named lock.',
    effect: 'write',
    access: 'agent',
    tool: 'none',
    actor: 'agent_name',
    input: z.strictObject(ownLock),
    output: z.object({ released: z.int(), released_at: time, warnings }),
  }),

  withdraw_request: declare({
    method: 'POST',
    path: `${P}/requests/withdraw`,
    purpose: 'End a wait or notify request for files, a lock or a task: the one given, or all of yours.',
    effect: 'write',
    destructive: true,
    access: 'agent',
    tool: 'none',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      request_id: field.id.optional(),
    }),
    output: z.object({ withdrawn: z.int(), warnings }),
  }),

  list_waits: declare({
    method: 'GET',
    path: `${P}/waits`,
    purpose: 'Who waits on whom for files, locks, tasks and answers, with deadlocks, and who holds which lock.',
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey }),
    output: z.object({
      root: z.string().nullable().describe('The agent at the end of the longest chain'),
      longest_chain: z.array(z.string()).describe('Each waits for the next'),
      cycles: z.array(z.array(z.string())).describe('Deadlocks: each waits for the next, and the last for the first'),
      waits: z.array(Wait).describe('Longest first'),
      locks: z.array(Lock),
      truncated: z.boolean().optional().describe('There are more waits or locks than are listed'),
      now_ts: time,
    }),
  }),
};
