import type { TaskStatus } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { selectAgents } from '../agents/list.ts';
import { presentAgent } from '../agents/liveness.ts';
import type { Handler } from '../call.ts';
import { latestCursor } from '../events/queries.ts';
import { settleLeasesIfDue } from '../tasks/leases.ts';
import { tasks } from '../tasks/tables.ts';
import { listAttention } from './attention.ts';

export const projectStatus: Handler<'project_status'> = async (_input, call) => {
  const { db, project } = call;
  await settleLeasesIfDue(call);
  // Read first, so that following events from it repeats a change rather than misses one.
  const cursor = await latestCursor(db, project.id);
  const [roster, counts] = await Promise.all([
    selectAgents(db, project.id, {}),
    db.query<{ status: TaskStatus; count: number }>(
      sql`select status, count(*) from ${tasks} where project_id = ${project.id} group by status`,
    ),
  ]);
  const task_counts = { pending: 0, in_progress: 0, completed: 0, failed: 0, cancelled: 0 };
  for (const { status, count } of counts) task_counts[status] = count;
  return {
    agents: roster.map((agent) => presentAgent(agent, call.staleSeconds)),
    task_counts,
    attention: await listAttention(call, roster),
    cursor,
  };
};
