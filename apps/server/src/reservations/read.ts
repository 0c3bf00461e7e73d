import { covers } from '@agent-mail/paths';
import type { Instant } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { requireAgent } from '../agents/roster.ts';
import type { Handler } from '../call.ts';
import { toPage } from '../db/session.ts';
import { andIf } from '../db/sql.ts';
import { filesIn } from '../projects/place.ts';
import { findClashes, toConflicts } from './conflicts.ts';
import { presentReservation, selectLiveNear } from './queries.ts';
import { type ReservationRow, reservations } from './tables.ts';

export const listReservations: Handler<'list_file_reservations'> = async (input, { db, project }) => {
  const holder = input.holder === undefined ? undefined : (await requireAgent(db, project.id, input.holder)).name;
  const rows = await db.query<ReservationRow & { ended_ts: Instant | null }>(sql`
    select *, coalesce(released_ts, case when expires_ts <= statement_timestamp() then expires_ts end) as ended_ts
    from ${reservations} where project_id = ${project.id} and id > ${input.after_id ?? 0}
      ${andIf(input.active_only, sql`released_ts is null and expires_ts > statement_timestamp()`)}
      ${andIf(holder, sql`agent_name = ${holder}`)}
      ${andIf(input.since_ts, sql`coalesce(released_ts, expires_ts) > ${input.since_ts}`)}
    order by id limit ${input.limit + 1}`);
  return toPage(
    rows.map((row) => presentReservation({ ...row, released_ts: row.ended_ts })),
    input.limit,
  );
};

export const checkReservations: Handler<'check_file_reservations'> = async (input, call) => {
  const { db, project } = call;
  const asker = input.agent_name === undefined ? undefined : await requireAgent(db, project.id, input.agent_name);
  const files = await filesIn(call, input.files);
  const live = await selectLiveNear(
    db,
    project.id,
    files.map(({ anchor }) => anchor),
  );
  const rivals = live.filter((row) => row.exclusive && row.agent_name !== asker?.name);
  const clashes = findClashes(files, rivals, (file, pattern) => (covers(pattern, file) ? file.text : undefined));
  return { conflicts: await toConflicts(db, project.id, clashes, call.staleSeconds) };
};
