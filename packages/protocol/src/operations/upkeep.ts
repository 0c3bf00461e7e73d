import * as z from 'zod';
import * as field from '../fields.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import { Project } from '../records.ts';

/** The two routes that carry JSON Lines of any size, and so are no operations. */
export const EXPORT_PATH = '/v1/export';
export const IMPORT_PATH = '/v1/import';
export const EXPORT_MEDIA_TYPE = 'application/x-ndjson';

export const ExportInput = z.strictObject({ project_key: field.projectKey.optional() });
export const ImportResult = z.object({
  projects: z.array(z.string()).describe('The slugs of the imported projects'),
  rows: z.record(z.string(), z.int()).describe('How many rows each table got'),
});
export type ImportResult = z.infer<typeof ImportResult>;

/** What stands in the place of redacted text. */
export const REDACTED = '[redacted]';

export const HistoryCounts = z.object({
  messages: z.int(),
  tasks: z.int(),
  reservations: z.int(),
  progress: z.int(),
  events: z.int(),
});
export type HistoryCounts = z.infer<typeof HistoryCounts>;

export const upkeepOperations = {
  redact_message: declare({
    method: 'POST',
    path: `${P}/messages/{message_id}/redact`,
    purpose: 'Remove the text of a message for good, from search and from every copy that the server made.',
    effect: 'write',
    destructive: true,
    access: 'admin',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey, message_id: field.id }),
    output: z.object({
      redacted_ids: z.array(z.int()).describe('The message, and any that the server made from the same text'),
      retitled_ids: z.array(z.int()).describe('Replies that lost the subject they had taken over'),
    }),
  }),

  redact_task: declare({
    method: 'POST',
    path: `${P}/tasks/{task_id}/redact`,
    purpose: 'Remove the texts of a task for good, from every attempt and every copy that the server made.',
    effect: 'write',
    destructive: true,
    access: 'admin',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey, task_id: field.id }),
    output: z.object({
      task_id: z.int(),
      changed_messages: z.int().describe('How many messages named or quoted it'),
    }),
  }),

  prune_history: declare({
    method: 'POST',
    path: `${P}/prune`,
    purpose: 'Delete history that is older than a time, for good. Whatever is still open or in use stays.',
    effect: 'write',
    destructive: true,
    access: 'admin',
    tool: 'none',
    input: z.strictObject({
      project_key: field.projectKey,
      before: field.instant,
      dry_run: z.boolean().default(false).describe('Only count what would go'),
    }),
    output: z.object({ before: z.string(), dry_run: z.boolean(), pruned: HistoryCounts }),
  }),

  delete_project: declare({
    method: 'DELETE',
    path: P,
    purpose: 'Delete a project for good, with its agents, mail, reservations, tasks, events and tokens.',
    effect: 'write',
    destructive: true,
    access: 'admin',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey, confirm: field.projectKey.describe("The project's slug") }),
    output: Project,
  }),
};
