import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { startServer } from '../support/server.ts';

const CHECK_VIOLATION = '23514';

// Sends between agents that the server has seen take another path.
test.each([
  ['new to the server', []],
  ['that it has seen', ['hello']],
])('sends between agents %s share a commit, and a bad one never fails its neighbours', async (_which, earlier) => {
  const server = await startServer();
  const project = await newProject(server, 'Ann', 'Bob');
  for (const body of earlier) await project.send('Bob', 'Ann', body);
  const { db, sends, projects } = server.services;
  const { id } = await projects.require(project.key);
  await db.query(sql`alter table agent_mail.messages add constraint sabotage check (body_md <> 'poison')`);
  async function together(...notes) {
    const sending = notes.map(([to, body_md]) =>
      sends.send(id, { sender_name: 'Ann', to: [to], body_md, importance: 'normal' }),
    );
    return (await Promise.allSettled(sending)).map(({ value, reason }) => value?.subject ?? reason.code);
  }
  const commitsOf = async (...bodies) =>
    (
      await db.query(
        sql`select distinct xmin::text from agent_mail.messages where body_md in (${bodies[0]}, ${bodies[1]})`,
      )
    ).length;

  expect(await together(['Bob', 'one'], ['Bob', 'poison'], ['Bob', 'two'])).toEqual(['one', CHECK_VIOLATION, 'two']);
  expect(await together(['Bob', 'three'], ['nobody', 'lost'], ['Bob', 'four'])).toEqual([
    'three',
    'agent_not_found',
    'four',
  ]);
  expect(await commitsOf('three', 'four')).toBe(1);
  expect(await together(['Bob', 'five'], ['Bob', 'six'])).toEqual(['five', 'six']);
  expect(await commitsOf('five', 'six')).toBe(1);

  const inbox = await project.inbox('Bob', { after_id: 0 });
  expect(inbox.map(({ body_md }) => body_md)).toEqual(['one', 'two', 'three', 'four', 'five', 'six']);
  expect((await project.whois({ agent_name: 'Bob' })).unread_count).toBe(6);
});

test('a batch that is judged under the lock keeps its place in line', async () => {
  const server = await startServer();
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  await project.send('Ann', 'Bob', 'seen');
  const { sends, projects } = server.services;
  const { id } = await projects.require(project.key);
  const sendTo = (name) =>
    sends.send(
      id,
      { sender_name: 'Ann', to: [name], body_md: name, importance: 'normal' },
      { key: 'k', input_digest: name },
    );
  await project.retire_agent({ agent_name: 'Bob' });
  await project.send('Ann', 'Cy', 'seen');

  const [first, second] = await Promise.allSettled([sendTo('Bob'), sendTo('Cy')]);
  expect([first.value?.subject, second.reason?.code]).toEqual(['Bob', 'idempotency_mismatch']);
});
