// Once a server has seen a send's agents, the send is one statement that stamps ids and times in SQL.
import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ProjectWrite } from '../../apps/server/src/events/project-write.ts';
import { wordsOf } from '../../apps/server/src/mail/search/words.ts';
import { newProject, refusal } from '../support/project.ts';
import { startServer, useServer } from '../support/server.ts';

const server = useServer();

async function seenProject(on = server) {
  const project = await newProject(on, 'Ann', 'Bob', 'Cy');
  await project.send('Ann', ['Bob', 'Cy'], 'first');
  return project;
}

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test('its answer, its replay and the event it publishes all say what is stored', async () => {
  const project = await seenProject();
  const [underLock, published] = [spyOn(ProjectWrite, 'lock'), spyOn(server.services.feed, 'publish')];
  const note = { sender_name: 'ann', to: ['BOB'], cc: ['Ann'], bcc: ['Cy'], body_md: '"é" \\ 🙂', ack_required: true };
  const sent = await project.send_message(note, { idempotencyKey: 'once' });
  expect(underLock).not.toHaveBeenCalled();

  const { warnings, ...header } = sent;
  expect(sent).toMatchObject({ from: 'Ann', to: ['Bob'], cc: ['Ann'], thread_id: `msg-${sent.id}`, warnings: [] });
  for (const name of ['Ann', 'Bob', 'Cy'])
    expect((await project.inbox(name))[0]).toMatchObject({ ...header, body_md: note.body_md });
  const stored = (await project.events()).filter(({ type }) => type === 'message.sent').at(-1);
  expect(published.mock.calls[0][1]).toEqual([stored]);

  expect(await project.send_message(note, { idempotencyKey: 'once' })).toEqual(sent);
  await refusal(
    project.send_message({ ...note, body_md: 'other' }, { idempotencyKey: 'once' }),
    'idempotency_mismatch',
  );
  expect(await project.inbox('Bob')).toHaveLength(2);
});

test('a thread that is named after its message has the words that it would have by that name', async () => {
  const sent = await (await seenProject()).send('Ann', 'Bob', 'see src/a.ts', { topic: 'plans' });
  expect(await server.services.db.query(sql`select words from agent_mail.messages where id = ${sent.id}`)).toEqual([
    { words: wordsOf({ ...sent, body_md: 'see src/a.ts' }, ['Bob']) },
  ]);
});

test('warnings follow a recipient that has changed since it was seen', async () => {
  const project = await seenProject();
  const warnings = async () => (await project.send('Ann', 'Bob', 'hello')).warnings.join();
  await project.passTime(86_400);
  expect([await warnings(), await warnings()]).toEqual(Array(2).fill(expect.stringMatching(/^Stale .*: Bob\.$/)));
  await project.retire_agent({ agent_name: 'Bob' });
  expect([await warnings(), await warnings()]).toEqual(Array(2).fill(expect.stringMatching(/^Retired.*: Bob\.$/)));
  await project.register_agent({ name: 'Bob' });
  expect([await warnings(), await warnings()]).toEqual(['', '']);
  expect((await project.inbox('Bob')).filter(({ body_md }) => body_md === 'hello')).toHaveLength(6);
});

test('a failure at the commit, after the statement has given its row, is no success', async () => {
  const own = await startServer();
  const project = await seenProject(own);
  await own.services.db.query(sql`
    create function refuse() returns trigger language plpgsql as 'begin raise exception ''refused''; end'`);
  await own.services.db.query(sql`
    create constraint trigger refuse after insert on agent_mail.messages initially deferred
    for each row execute function refuse()`);
  await refusal(project.send('Ann', 'Bob', 'never stored'), 'internal');
  expect(await project.inbox('Bob')).toMatchObject([{ body_md: 'first' }]);
});

test('new words are filed in the background', async () => {
  const queries = spyOn(server.services.db, 'query');
  await (await seenProject()).send('Ann', 'Bob', 'unheard of words');
  const pagesFiled = () => queries.mock.settledResults.map(({ value }) => value?.[0]?.gin_clean_pending_list ?? 0);
  await expect.poll(() => Math.max(...pagesFiled())).toBeGreaterThan(0);
});
