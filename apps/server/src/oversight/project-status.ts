import { LIMITS, type UnmergedTask } from '@agent-mail/protocol';
import { and, desc, eq, gt, isNotNull, not, or } from 'drizzle-orm';
import { presentAgent, selectUnretiredAgents } from '../agents/read.ts';
import { OF_UNMERGED_TASK } from '../checkouts/handed-commits.ts';
import { handedCommits } from '../checkouts/tables.ts';
import { A_WEEK_AGO } from '../checkouts/workplaces.ts';
import { select } from '../db/query.ts';
import { latestCursor } from '../events/queries.ts';
import type { Call, Handler } from '../projects/call.ts';
import { countTasks } from '../tasks/counts.ts';
import { settleLeasesIfDue } from '../tasks/leases.ts';
import { tasks } from '../tasks/tables.ts';
import { listAttention } from './attention.ts';

/** The latest completed tasks whose commit is known not to have reached the base. A dropped one shows for a week. */
async function selectUnmergedTasks({ db, project }: Call): Promise<UnmergedTask[]> {
  const { project_id, task_id, agent_name, branch, commit, checked_base, abandoned, handed_ts } = handedCommits;
  const rows = await db.query(
    select({ task_id: tasks.id, subject: tasks.subject, agent_name, branch, commit, abandoned })
      .from(handedCommits)
      .innerJoin(tasks, and(eq(tasks.project_id, project_id), eq(tasks.id, task_id)))
      .where(
        and(
          eq(project_id, project.id),
          OF_UNMERGED_TASK,
          eq(tasks.status, 'completed'),
          isNotNull(checked_base),
          or(not(abandoned), gt(handed_ts, A_WEEK_AGO)),
        ),
      )
      .orderBy(desc(handed_ts))
      .limit(LIMITS.unmergedTasks),
  );
  return rows.map(({ abandoned, ...task }) => (abandoned ? { ...task, abandoned } : task));
}

export const projectStatus: Handler<'project_status'> = async (_input, call) => {
  const { db, project } = call;
  await settleLeasesIfDue(call);
  // Read first, so that following events from it repeats a change rather than misses one.
  const cursor = await latestCursor(db, project.id);
  const [roster, unmerged_tasks, task_counts] = await Promise.all([
    selectUnretiredAgents(call),
    selectUnmergedTasks(call),
    countTasks(db, project.id),
  ]);
  return {
    agents: roster.map(presentAgent),
    task_counts,
    attention: await listAttention(call, roster),
    ...(unmerged_tasks.length > 0 && { unmerged_tasks }),
    cursor,
  };
};
