import * as z from 'zod';
import { Waited } from '../events.ts';
import * as field from '../fields.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import { Attempt, Attention, Task, TaskStatus, time } from '../records.ts';

const seconds = z.number().min(0);

export const ReportedAttempt = Attempt.omit({ evidence: true }).extend({
  seconds: seconds.nullable().describe('So far, while it runs. Null where its start is not known'),
});
export type ReportedAttempt = z.infer<typeof ReportedAttempt>;

export const ReportedTask = Task.pick({
  id: true,
  key: true,
  subject: true,
  status: true,
  thread_id: true,
  commit: true,
  branch: true,
  merged: true,
}).extend({
  attempt_count: z.int(),
  seconds: seconds.nullable().describe('Of all its attempts whose start is known'),
  attempts: z.array(ReportedAttempt).describe('The latest, oldest first, with texts shortened'),
});
export type ReportedTask = z.infer<typeof ReportedTask>;

export const Decision = z.object({
  kind: z.enum(['answered', 'defaulted', 'approved', 'sent_back', 'reopened', 'cancelled']),
  by: z.string().nullable().describe('Null where the default was taken, and for a reopening under 0.1.0'),
  ts: time,
  about: z.string().describe("The question, or the task's subject"),
  text: z.string().nullable().describe('The answer or the note'),
  task_id: z.int().optional(),
  question_id: z.int().optional(),
  asker: z.string().optional(),
});
export type Decision = z.infer<typeof Decision>;

export const ReportedWait = Waited.extend({
  agent_name: z.string(),
  still_waiting: z.boolean(),
  question_id: z.int().optional(),
  subject: z.string().optional().describe('Of the question'),
});
export type ReportedWait = z.infer<typeof ReportedWait>;

const Report = z.object({
  since_ts: time,
  until_ts: time,
  thread_id: z.string().nullable(),
  needs_you: z.array(Attention),
  unread_mail: z.int().describe('Further messages that the person has not read'),
  task_counts: z.record(TaskStatus, z.int()).describe('Now, of the whole project or thread'),
  tasks: z.array(ReportedTask).describe('Those worked on, reviewed or reopened in the period'),
  decisions: z.array(Decision).describe('Oldest first'),
  waits: z.array(ReportedWait).describe('The longest first'),
  truncated: z.boolean().describe('The period holds more than a report lists, and the oldest is left out'),
  markdown: z.string().describe('The same for people'),
});
export type ReportFacts = Omit<z.infer<typeof Report>, 'markdown'>;

export const reportOperations = {
  read_report: declare({
    method: 'GET',
    path: `${P}/report`,
    purpose: 'What finished, failed, was decided and was waited for in a period, and what needs a person now.',
    effect: 'read',
    long: true,
    access: 'read',
    tool: 'none',
    input: z.strictObject({
      project_key: field.projectKey,
      since_ts: field.instant.optional().describe('Twelve hours ago by default'),
      thread_id: field.threadId.optional(),
    }),
    output: Report,
  }),
};
