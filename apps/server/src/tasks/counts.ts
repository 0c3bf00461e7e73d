import type { TaskStatus } from '@agent-mail/protocol';
import { and, count, eq } from 'drizzle-orm';
import { select } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { tasks } from './tables.ts';

export async function countTasks(
  session: Session,
  projectId: number,
  threadId?: string,
): Promise<Record<TaskStatus, number>> {
  const rows = await session.query(
    select({ status: tasks.status, count: count() })
      .from(tasks)
      .where(and(eq(tasks.project_id, projectId), threadId === undefined ? undefined : eq(tasks.thread_id, threadId)))
      .groupBy(tasks.status),
  );
  const counts = { pending: 0, in_progress: 0, in_review: 0, completed: 0, failed: 0, cancelled: 0 };
  for (const row of rows) counts[row.status] = row.count;
  return counts;
}
