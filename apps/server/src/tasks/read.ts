import { and, eq, gt } from 'drizzle-orm';
import { requireAgent } from '../agents/queries.ts';
import { asBigint, integers, isAnyOf } from '../db/sql.ts';
import type { Call, Handler } from '../projects/call.ts';
import { selectAbridgedPage } from './abridged.ts';
import { selectAttempts } from './attempts.ts';
import { findKeys } from './keys.ts';
import { settleLeasesIfDue } from './leases.ts';
import { hasIdIn, readWholeTask } from './queries.ts';
import { findTasksWithWords, wordsOf } from './search.ts';
import { tasks } from './tables.ts';
import { withWaits } from './waits-for.ts';

async function idsWithKey({ db, project }: Call, key: string): Promise<number[]> {
  return [...(await db.transaction((tx) => findKeys(tx, project.id, [key]))).values()];
}

export const listTasks: Handler<'list_tasks'> = async (input, call) => {
  const { db, project } = call;
  const assignee = input.assignee === undefined ? undefined : (await requireAgent(db, project.id, input.assignee)).name;
  const words = wordsOf(input.query);
  await settleLeasesIfDue(call);
  const afterId = input.after_id ?? 0;
  const withKey = input.key === undefined ? undefined : await idsWithKey(call, input.key);
  const filters = and(
    input.status && eq(tasks.status, input.status),
    assignee ? eq(tasks.assignee, assignee) : undefined,
    withKey && isAnyOf(tasks.id, integers(withKey)),
    input.thread_id === undefined ? undefined : eq(tasks.thread_id, input.thread_id),
    input.ready === undefined ? undefined : eq(tasks.ready, input.ready),
  );
  const found =
    words.length > 0 && (await findTasksWithWords(call, { words, filters, afterId, limit: input.limit + 1 }));
  const among = withKey ? hasIdIn(project.id, integers(withKey)) : eq(tasks.project_id, project.id);
  const wanted = found ? hasIdIn(project.id, integers(found)) : and(among, gt(tasks.id, asBigint(afterId)), filters);
  const page = await selectAbridgedPage(db, project.id, wanted, input.limit);
  return { ...page, items: await withWaits(call, page.items) };
};

export const readTask: Handler<'read_task'> = async (input, call) => {
  await settleLeasesIfDue(call);
  const stored = await readWholeTask(call.db, call.project.id, input.task_id);
  const [[task = stored], attempts] = await Promise.all([
    withWaits(call, [stored]),
    selectAttempts(call.db, call.project.id, stored, input.attempt),
  ]);
  return { task, attempts };
};
