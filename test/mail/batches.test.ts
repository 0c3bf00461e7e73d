import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { startServer } from '../support/server.ts';

test('sends that share a commit are judged one by one, and a bad one never fails its neighbours', async () => {
  const server = await startServer();
  const project = await newProject(server, 'Ann', 'Bob');
  const { db, sends, projects } = server.services;
  const { id } = await projects.require(project.key);
  await db.query(sql`alter table agent_mail.messages add constraint sabotage check (body_md <> 'poison')`);
  async function together(...notes) {
    const sending = notes.map(([to, body_md]) =>
      sends.send(id, { sender_name: 'Ann', to: [to], body_md, importance: 'normal' }),
    );
    return (await Promise.allSettled(sending)).map(({ value, reason }) => value?.subject ?? reason.code);
  }

  expect(await together(['Bob', 'one'], ['nobody', 'lost'], ['Bob', 'two'])).toEqual(['one', 'agent_not_found', 'two']);
  expect(await db.query(sql`select count(distinct xmin::text) as commits from agent_mail.messages`)).toEqual([
    { commits: 1 },
  ]);
  const CHECK_VIOLATION = '23514';
  expect(await together(['Bob', 'three'], ['Bob', 'poison'], ['Bob', 'four'])).toEqual([
    'three',
    CHECK_VIOLATION,
    'four',
  ]);
  expect((await project.inbox('Bob', { after_id: 0 })).map(({ body_md }) => body_md)).toEqual([
    'one',
    'two',
    'three',
    'four',
  ]);
  expect((await project.whois({ agent_name: 'Bob' })).unread_count).toBe(4);
});
