import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { NO_SWEEPS, newQueue } from './support.ts';

const server = useServer({ ...NO_SWEEPS, bounds: { writersPerProject: 3 } });

test('more waiters than fit in the line of writes can be woken at once, and none is turned away', async () => {
  const workers = Array.from({ length: 8 }, (_, n) => `worker-${n}`);
  const team = await newQueue(server, 'Ann', ...workers);
  await team.reserve('Ann', 'held.ts');
  await team.create_task({ agent_name: 'Ann', subject: 'held', paths: ['held.ts'] });
  const waits = [];
  for (const agent_name of workers) waits.push(await team.start('claim_task', { agent_name }));
  for (const subject of workers) await team.create_task({ agent_name: 'Ann', subject });
  const answers = await Promise.all(waits.map(({ answer }) => answer));
  expect(answers.map(({ task, code }) => task?.owner ?? code)).toEqual(workers);
});

test('a queue too long for one query is listed whole, each wait once', async () => {
  const team = await newQueue(server, 'Ann', 'Bob');
  await team.reserve('Ann', 'held.ts');
  await team.notify('Bob', 'held.ts');
  await server.services.db.query(sql`
    insert into agent_mail.interests select copy.* from agent_mail.interests one, generate_series(1, 199) n,
      json_populate_record(one, json_build_object('id', nextval('agent_mail.reservations_id_seq'), 'key', n)) copy
    where one.project_id = ${team.id}`);
  const { waits } = await team.list_waits();
  expect(waits.map(({ request_id }) => request_id)).toEqual((await team.rows()).map(({ id }) => id));
  expect(waits).toHaveLength(200);
});
