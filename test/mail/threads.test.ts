import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

test('threads are listed by their last message, and page back from it', async () => {
  const project = await newProject(server, 'Ann', 'Bob', 'Cy');
  await project.send('Ann', 'Bob', 'Opening', { thread_id: 'a' });
  await project.send('Ann', 'Bob', 'Other', { thread_id: 'b' });
  const last = await project.send('Cy', 'Ann', 'Later', { thread_id: 'a' });

  const page = await project.list_threads({ limit: 1 });
  const participants = ['Ann', 'Bob', 'Cy'];
  expect(page).toEqual({
    items: [
      {
        thread_id: 'a',
        subject: 'Opening',
        participants,
        message_count: 2,
        last_message_id: last.id,
        last_ts: last.created_ts,
      },
    ],
    has_more: true,
  });
  expect(await project.list_threads({ before_id: last.id })).toMatchObject({
    items: [{ thread_id: 'b' }],
    has_more: false,
  });
});

test('a thread reads oldest first, and pages either way with no gap', async () => {
  const project = await newProject(server, 'Ann');
  const ids = [];
  for (const body of '12345') ids.push((await project.send('Ann', 'Ann', body, { thread_id: 't' })).id);
  const read = async (range) =>
    (await project.read_thread({ thread_id: 't', limit: 2, ...range })).items.map((m) => m.body_md).join('');
  expect([await read({}), await read({ after_id: ids[1] }), await read({ before_id: ids[4] })]).toEqual([
    '12',
    '34',
    '34',
  ]);
  expect(await read({ after_id: ids[0], before_id: ids[2] })).toBe('2');
});

test('an unused thread reads and summarises as empty', async () => {
  const project = await newProject(server);
  expect(await project.read_thread({ thread_id: 'new' })).toEqual({
    items: [],
    has_more: false,
    warnings: ['No thread "new" yet.'],
  });
  expect(await project.summarize_thread({ thread_id: 'new', include_examples: true })).toEqual({
    thread_id: 'new',
    summary: { participants: [], total_messages: 0, key_points: [], action_items: [], files: [] },
    examples: [],
  });
});

test("a thread's messages are counted, from its start or after one of them", async () => {
  const project = await newProject(server, 'Ann');
  const { id } = await project.send('Ann', 'Ann', 'One', { thread_id: 't' });
  for (const thread_id of ['t', 'T', 't']) await project.send('Ann', 'Ann', 'More', { thread_id });
  const counted = (thread_id, after_id) => project.count_thread_messages({ thread_id, after_id });
  expect(await Promise.all([counted('t'), counted('t', id), counted('none')])).toEqual(
    [3, 2, 0].map((count) => ({ count, has_more: false })),
  );
});

test('a count stops at its limit, and says that there are more', { tags: 'slow' }, async () => {
  const project = await newProject(server, 'Ann');
  const { id } = await project.send('Ann', 'Ann', 'One', { thread_id: 't' });
  const copied = sql.raw(
    'project_id, thread_id, kind, "from", "to", cc, subject, body_md, importance, ack_required, words',
  );
  await server.services.db.query(sql`
    insert into agent_mail.messages (${copied}, created_ts)
    select ${copied}, created_ts + n * interval '1 microsecond' from agent_mail.messages, generate_series(1, 10000) n
    where id = ${id}`);
  const counted = (after_id) => project.count_thread_messages({ thread_id: 't', after_id });
  expect(await counted()).toEqual({ count: 10_000, has_more: true });
  expect(await counted(id)).toEqual({ count: 10_000, has_more: false });
});

test('a summary has the headings, bullets, open checkboxes and paths', async () => {
  const project = await newProject(server, 'Ann');
  const notes = [
    '## Learnings\n- Sessions live in `src/auth/session.ts:12`, see https://example.com/a.ts\n  and wrap\n1. Use and/or\n\n---',
    '```\n# not a heading\n- not a bullet\n```\n- [ ] add tests\n- [ ] update **README.md**',
    '- [x] add tests',
    'Plain prose about packages/ui/**.',
  ];
  for (const body of notes) await project.send('Ann', 'Ann', body, { thread_id: 't' });
  const { summary, examples } = await project.summarize_thread({ thread_id: 't', include_examples: true });
  expect(summary).toEqual({
    participants: ['Ann'],
    total_messages: 4,
    key_points: [
      '## Learnings',
      'Sessions live in `src/auth/session.ts:12`, see https://example.com/a.ts and wrap',
      'Use and/or',
      'Plain prose about packages/ui/**.',
    ],
    action_items: ['update **README.md**'],
    files: ['src/auth/session.ts', 'README.md', 'packages/ui/**'],
  });
  expect(examples.map(({ body_md }) => body_md)).toEqual(notes.slice(1));
});

test('a summary and a derived subject keep every character of a path', async () => {
  const project = await newProject(server, 'Ann');
  const paths = ['src/__init__.py', '**/old/**', '(auth)/page.tsx', '[id]/a.ts', '[[...all]]/b.ts', '<root>/c.ts'];
  const body = `## **Delete** ${paths.join(' ')}\n(see lib/d.ts) [lib/e.ts](lib/e.ts:4) (lib/f.ts).`;
  const { subject } = await project.send('Ann', 'Ann', body, { thread_id: 't' });
  expect(subject).toBe(`Delete ${paths.join(' ')}`);
  const { summary } = await project.summarize_thread({ thread_id: 't' });
  expect(summary.files).toEqual([...paths, 'lib/d.ts', 'lib/e.ts', 'lib/f.ts']);
});

test('when a summary runs out of space, the newest points win', async () => {
  const project = await newProject(server, 'Ann');
  for (const round of [1, 2, 3]) {
    const points = Array.from({ length: 100 }, (_, n) => `- round ${round} point ${n} ${'x'.repeat(60)}`);
    await project.send('Ann', 'Ann', points.join('\n'), { thread_id: 't' });
  }
  const { key_points } = (await project.summarize_thread({ thread_id: 't' })).summary;
  expect(key_points.at(-1)).toMatch(/^round 3 point 99/);
  expect(key_points[0]).toMatch(/^round 2/);
});

test('a thread of the largest, most awkward bodies is summarised', { tags: 'slow' }, async () => {
  const project = await newProject(server, 'Ann');
  const bodies = [`- a\n${' b\n'.repeat(87_000)}`, `${'.'.repeat(298)}x `.repeat(870)];
  for (let n = 0; n < 16; n++) await project.send('Ann', 'Ann', bodies[n % 2], { thread_id: 't', subject: 'awkward' });
  expect((await project.summarize_thread({ thread_id: 't' })).summary.key_points).toEqual([
    `a${' b'.repeat(249)}…`,
    'awkward',
  ]);
});

test("an id that is no thread's gives no mail, and names the thread that was meant", async () => {
  const project = await newProject(server, 'Ann');
  const { id } = await project.send('Ann', 'Ann', 'Hello', { thread_id: 'Über-7' });
  for (const thread_id of [`${id}`, `#${id}`, `msg-${id}`, `Message ${id}`, 'über-7', ' Über-7 ']) {
    const warnings = [expect.stringMatching(/^No thread .* yet.* "Über-7"\.$/)];
    expect(await project.read_thread({ thread_id })).toEqual({
      items: [],
      has_more: false,
      meant_thread_id: 'Über-7',
      warnings,
    });
    expect(await project.summarize_thread({ thread_id })).toMatchObject({ summary: { total_messages: 0 }, warnings });
    expect(await project.fetch_inbox({ agent_name: 'Ann', thread_id })).toMatchObject({ items: [], warnings });
  }
  expect((await project.search_messages({ query: `thread:${id}` })).warnings).toEqual([
    `No thread "${id}" yet. Message ${id} is in thread "Über-7".`,
  ]);
});

test('a real thread wins over a message and over another case, also past its end', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const { id } = await project.send('Ann', 'Ann', 'Elsewhere', { thread_id: 'BD-7' });
  for (const thread_id of [`${id}`, 'bd-7', 'BD-7']) {
    const last = await project.send('Ann', 'Ann', 'Here', { thread_id });
    expect((await project.read_thread({ thread_id })).items.at(-1).id).toBe(last.id);
    expect(await project.read_thread({ thread_id, after_id: last.id })).toEqual({ items: [], has_more: false });
    expect(await project.fetch_inbox({ agent_name: 'Bob', thread_id })).not.toHaveProperty('warnings');
  }
});

test("a thread that has not begun is empty, and another project's message is not told of", async () => {
  const { id } = await (await newProject(server, 'Ann')).send('Ann', 'Ann', 'Private', { thread_id: 'secret' });
  const project = await newProject(server, 'Ann');
  for (const [thread_id, warning] of [
    ['SECRET', 'No thread "SECRET" yet.'],
    [`${id}`, `No thread "${id}" yet, and no message ${id} in this project.`],
    ['9'.repeat(30), `No thread "${'9'.repeat(30)}" yet.`],
  ]) {
    expect(await project.read_thread({ thread_id })).toEqual({ items: [], has_more: false, warnings: [warning] });
    expect(await project.summarize_thread({ thread_id })).not.toHaveProperty('warnings');
  }
});
