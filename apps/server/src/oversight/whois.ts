import { type Progress, shorten } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { presentAgent } from '../agents/liveness.ts';
import { requireAgent } from '../agents/roster.ts';
import type { Handler } from '../call.ts';
import { one } from '../db/session.ts';
import { selectOpenQuestions } from '../mail/questions.ts';
import { presentReservation, selectHeldBy } from '../reservations/queries.ts';
import { presentTask, selectOwnedBy } from '../tasks/queries.ts';
import { progress } from './tables.ts';

const PROGRESS_SHOWN = 500;
const QUESTION_LENGTH = 8000;

export const whois: Handler<'whois'> = async (input, { db, project, caller, staleSeconds }) => {
  const agent = await requireAgent(db, project.id, input.agent_name);
  const [held, owned, questions, latest, { gap }] = await Promise.all([
    selectHeldBy(db, project.id, agent.name),
    selectOwnedBy(db, project.id, agent.name),
    selectOpenQuestions(db, project.id, {
      body: sql`left(m.body_md, ${QUESTION_LENGTH + 2})`,
      where: sql`(q.asker = ${agent.name} or ${agent.name} = any(m."to"))`,
    }),
    db.query<Progress>(sql`
      select ts, stage, error_type, error, task_id from ${progress} where agent_id = ${agent.id} order by ts desc limit ${PROGRESS_SHOWN}`),
    one(
      db.query<{ gap: number | null }>(sql`
        select extract(epoch from max(gap))::float8 as gap
        from (select ts - lag(ts) over (order by ts) as gap from ${progress} where agent_id = ${agent.id}) gaps`),
    ),
  ]);
  return {
    ...presentAgent(agent, staleSeconds),
    reservations: held.map(presentReservation),
    tasks: owned.map((task) => ({
      ...presentTask(task),
      claim_token: (caller.mayActAs(agent.name) && task.claim_token) || undefined,
    })),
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
