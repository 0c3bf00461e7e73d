import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { readEventPage } from '../../apps/server/src/events/read.ts';
import { costOf, meter } from '../support/cost.ts';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const EVENTS = 45_000;
const RARE = [7, 20_000, 20_001, 44_999];

test('a filter that matches few events finds them all, and no query reads the whole history', async () => {
  const { db, projects } = server.services;
  const project = await newProject(server);
  const { id } = await projects.require(project.key);
  await db.query(sql`
    with ended as (update agent_mail.project_logs set cursor = ${EVENTS} where project_id = ${id})
    insert into agent_mail.events (project_id, cursor, type, ts, data)
    select ${id}, n, case when n in (${sql.raw(RARE.join())}) then 'agent.retired' else 'agent.stale' end, now(), '{}'
    from generate_series(2, ${EVENTS}::int) n`);
  const filter = { after: 0, types: ['agent.retired'] };

  const first = await project.read_events({ ...filter, limit: 3 });
  const second = await project.read_events({ ...filter, after: first.next_cursor });
  expect([...first.events, ...second.events].map(({ cursor }) => cursor)).toEqual(RARE);
  expect([first.has_more, second.has_more, second.next_cursor]).toEqual([true, false, EVENTS]);

  meter(db.engine);
  const cost = await costOf(() => readEventPage(db, id, { ...filter, limit: 100 }));
  expect(cost.atOnce.scanned).toBeLessThan(EVENTS / 2);
});
