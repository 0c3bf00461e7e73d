import * as z from 'zod';
import * as field from '../fields.ts';
import { LIMITS } from '../limits.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import { warnings } from '../records.ts';
import { taskOperations } from './tasks.ts';

export const NewTask = taskOperations.create_task.input.omit({ project_key: true, agent_name: true }).extend({
  depends_on_keys: z.array(field.label).max(LIMITS.ids).optional(),
});

const TOTALS = [
  { what: 'dependencies', lists: ['depends_on', 'depends_on_keys'], most: LIMITS.newDependencies },
  { what: 'paths', lists: ['paths'], most: LIMITS.newPaths },
  { what: 'links', lists: ['links'], most: LIMITS.links },
];

/** Counts the entries' lists before the schema spends time on each of their items. */
function checkTotals(tasks: z.input<typeof NewTask>[], context: z.RefinementCtx) {
  const entries: (Record<string, unknown> | null)[] = Array.isArray(tasks) ? tasks : [];
  for (const { what, lists, most } of TOTALS) {
    const values = entries.flatMap((entry) => lists.map((list) => entry?.[list]));
    const total = values.reduce((sum: number, value) => sum + (Array.isArray(value) ? value.length : 0), 0);
    if (total <= most) continue;
    const message = `have ${total} ${what} in all, and one call takes ${most}; send fewer at a time`;
    context.addIssue({ code: 'custom', message, params: { code: 'too_large' } });
  }
  return tasks;
}

export const planOperations = {
  create_tasks: declare({
    method: 'POST',
    path: `${P}/tasks/batch`,
    purpose: 'Add up to 1000 tasks, all or none. A task whose key exists is left alone.',
    effect: 'write',
    access: 'agent',
    tool: 'default',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      tasks: z
        .preprocess(checkTotals, z.array(NewTask).max(LIMITS.newTasks))
        .describe("Each has create_task's fields, and depends_on_keys in any order"),
    }),
    output: z.object({
      tasks: z
        .array(
          z.object({
            id: z.int(),
            key: z.string().nullable(),
            created: z.boolean().describe('False if a task had the key already'),
          }),
        )
        .describe('In the order of the entries'),
      warnings,
    }),
  }),
};
