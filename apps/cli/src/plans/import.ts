/** `agent-mail tasks import`: reads a file, compares it with the project, and then makes the changes. */

import { fields, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { allPages, type CommonOptions, openSession, type Session } from '../commands/session.ts';
import { CommandError, exitCodeOf, isRefusal } from '../exit-codes.ts';
import { FileError } from '../read-text-file.ts';
import { inBatches } from './batches.ts';
import { type Changes, compare, type Project } from './compare.ts';
import { atLine } from './plan.ts';
import { readPlanFile } from './read-file.ts';
import { printSummary, summarize } from './summary.ts';

interface ImportOptions extends CommonOptions {
  dryRun?: boolean;
  thread?: string;
}

async function readProject({ client, project_key }: Session): Promise<Project> {
  const [tasks, agents] = await Promise.all([
    allPages((from) => client.list_tasks({ project_key, ...from })),
    allPages((from) => client.list_agents({ project_key, ...from })),
  ]);
  return { tasks: tasks.items, agentNames: agents.items.map(({ name }) => name) };
}

/**
 * Workers tick an item off as they finish it, so the file still says "done" when their work has been turned down.
 * Such a task is not completed.
 */
async function keepRejectedOpen({ client, project_key }: Session, changes: Changes): Promise<Changes> {
  const kept: Changes = { ...changes, complete: [], existing: [...changes.existing], warnings: [...changes.warnings] };
  for (const { item, task } of changes.complete) {
    const isUntouched = task.updated_ts === task.created_ts;
    const attempts = isUntouched ? [] : (await client.read_task({ project_key, task_id: task.id })).attempts;
    if (attempts.some(({ review, reopened }) => review?.verdict === 'send_back' || reopened)) {
      kept.existing.push({ item, task });
      const why = `task ${task.id} was sent back or reopened here, and stays pending. If it is done, complete it here.`;
      kept.warnings.push(atLine(item.line, `this is ${item.reason}, but ${why}`));
    } else kept.complete.push({ item, task });
  }
  return kept;
}

/** The project may have moved on since it was read, so this gives what really happened. */
async function apply({ client, project_key, agent: agent_name }: Session, changes: Changes) {
  const made = new Map<string | null, { id: number; created: boolean }>();
  const complete: Changes['complete'] = [];
  const [existing, warnings] = [[...changes.existing], [...changes.warnings]];
  try {
    for (const tasks of inBatches(changes.create.map(({ entry }) => entry))) {
      const result = await client.create_tasks({ project_key, agent_name, tasks });
      for (const task of result.tasks) made.set(task.key, task);
      warnings.push(...result.warnings);
    }
    for (const { item, task } of changes.complete) {
      const { id: task_id, updated_ts: if_updated_ts } = task;
      const note = `It is ${item.reason} in the file that was imported.`;
      try {
        await client.update_task({ project_key, agent_name, task_id, status: 'completed', note, if_updated_ts });
        complete.push({ item, task });
      } catch (error) {
        if (!isRefusal(error) || ![403, 404, 409].includes(error.status)) throw error;
        existing.push({ item, task });
        warnings.push(atLine(item.line, `task ${task_id} was not completed. ${error.message}`));
      }
    }
  } catch (error) {
    if (!isRefusal(error) || made.size + complete.length === 0) throw error;
    const progress = `The import stopped with ${made.size} made and ${complete.length} completed; run it again for the rest.`;
    throw new CommandError(`${error.message} ${progress}`, exitCodeOf(error));
  }
  return { changes: { ...changes, complete, existing, warnings }, made };
}

export async function runImport(file: string, options: ImportOptions): Promise<void> {
  const { thread } = validate(z.object({ thread: fields.threadId.optional() }), { thread: options.thread });
  try {
    const plan = await readPlanFile(file, thread);
    const session = await openSession(options);
    const planned = await keepRejectedOpen(session, compare(plan, await readProject(session)));
    const { changes, made } = options.dryRun ? { changes: planned, made: undefined } : await apply(session, planned);
    session.show(summarize(plan.format, changes, made), printSummary);
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    throw new CommandError(`${error.about(file)} Nothing was imported.`);
  }
}
