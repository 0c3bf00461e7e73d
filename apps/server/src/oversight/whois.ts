import { shorten } from '@agent-mail/protocol';
import { desc, eq, getTableColumns, sql } from 'drizzle-orm';
import { readAgent } from '../agents/read.ts';
import { select } from '../db/query.ts';
import { one } from '../db/session.ts';
import { selectOpenQuestions } from '../mail/questions.ts';
import type { Handler } from '../projects/call.ts';
import { presentLock, selectLocks } from '../reservations/locks.ts';
import { presentReservation, selectHeldBy } from '../reservations/queries.ts';
import { presentTask, selectAwaitingReview, selectOwnedBy } from '../tasks/queries.ts';
import { progress } from './tables.ts';

const PROGRESS_SHOWN = 500;
const QUESTION_LENGTH = 8000;
const { agent_id: _agent, ...PROGRESS_COLUMNS } = getTableColumns(progress);

export const whois: Handler<'whois'> = async (input, call) => {
  const { db, project, caller } = call;
  const agent = await readAgent(db, call, input.agent_name);
  const [held, locks, owned, reviews, questions, latest, { gap }] = await Promise.all([
    selectHeldBy(db, project.id, agent.name),
    selectLocks(db, project.id, agent.name),
    selectOwnedBy(db, project.id, agent.name),
    selectAwaitingReview(db, project.id, agent.name),
    selectOpenQuestions(db, project.id, { bodyLength: QUESTION_LENGTH, involving: agent.name }),
    db.query(
      select(PROGRESS_COLUMNS)
        .from(progress)
        .where(eq(progress.agent_id, agent.id))
        .orderBy(desc(progress.ts))
        .limit(PROGRESS_SHOWN),
    ),
    one(
      db.query<{ gap: number | null }>(sql`
        select extract(epoch from max(gap))::float8 as gap
        from (select ts - lag(ts) over (order by ts) as gap from ${progress} where agent_id = ${agent.id}) gaps`),
    ),
  ]);
  return {
    ...agent,
    reservations: held.map(presentReservation),
    ...(locks.length > 0 && { locks: locks.map(presentLock) }),
    tasks: owned.map((task) => ({
      ...presentTask(task),
      claim_token: (caller.mayActAs(agent.name) && task.claim_token) || undefined,
    })),
    ...(reviews.length > 0 && { reviews }),
    open_questions: questions.map(({ hil: _hil, ...message }) => ({
      ...message,
      question_id: message.id,
      ...(message.body_md.length > QUESTION_LENGTH && {
        body_md: shorten(message.body_md, QUESTION_LENGTH),
        truncated: true,
      }),
    })),
    progress: latest.reverse(),
    longest_gap_seconds: gap,
  };
};
