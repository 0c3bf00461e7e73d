import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
let project;

const MAIL = {
  epic: ['Ann', 'Bob', 'kick-off', { thread_id: 'bd-7' }],
  bead: ['Bob', 'Ann', 'done', { thread_id: 'bd-7.2', topic: 'Status Report' }],
  track: ['Bob', 'Bob', 'notes', { thread_id: 'track:X:bd-7' }],
  other: ['Ann', 'Bob', 'unrelated bd 7', { thread_id: 'bd-70' }],
  claimed: ['Ann', 'Bob', '[CLAIMED] bd-9'],
  file: ['Bob', 'Ann', 'I changed src/auth/session.ts for the rate limit'],
  japanese: ['Ann', 'Bob', '明日までに認証モジュールを修正します'],
  chinese: ['Ann', 'Bob', '我们需要修复数据库连接'],
  french: ['Ann', 'Bob', 'Le Café limit rate a -> b 🎉'],
  long: ['Ann', 'Bob', `${'filler '.repeat(30_000)}the needle sits here ${'x'.repeat(5000)}`],
};

beforeAll(async () => {
  project = await newProject(server, 'Ann', 'Bob');
  for (const [subject, [from, to, body, more]] of Object.entries(MAIL))
    await project.send(from, to, body, { subject, ...more });
  await (await newProject(server, 'Ann')).send('Ann', 'Ann', 'bd-7 in another project');
});

test.each([
  ['bd-7', ['track', 'bead', 'epic']],
  ['BD-7.2', ['bead']],
  ['[CLAIMED] bd-9', ['claimed']],
  ['session.ts', ['file']],
  ['auth', ['file']],
  ['認証', ['japanese']],
  ['モジュール', ['japanese']],
  ['数据库', ['chinese']],
  ['证认', []],
  ['cafe', ['french']],
  ['🎉', ['french']],
  ['->', ['french']],
  ['rate limit', ['french', 'file']],
  ['"rate limit"', ['file']],
  ['rate -"rate limit"', ['french']],
  ['rate -café', ['file']],
  ['rate AND NOT café', ['file']],
  ['sess*', ['file']],
  ['"needle sits"', ['long']],
  ['done OR notes', ['track', 'bead']],
  ['from:bob', ['file', 'track', 'bead']],
  ['from:Bob to:ann', ['file', 'bead']],
  ['bd-7 -from:bob', ['epic']],
  ['from:bob rate OR kick', ['file']],
  ['thread:bd-7 OR thread:bd-70', ['other', 'epic']],
  ['thread:track:X:bd-7', ['track']],
  ['topic:"status report"', ['bead']],
  ['"done bd"', []],
  ['from: Bob TO:  ann', ['file', 'bead']],
  ['bd-7 -from: bob', ['epic']],
  ['topic: “status report”', ['bead']],
  ...['“rate limit”', '„rate limit“', '« rate limit »', '‘rate limit’', '"rate limit”', '"rate limit'].map((query) => [
    query,
    ['file'],
  ]),
  ['rate -“rate limit”', ['french']],
  ['subject:file', ['file']],
  ['Subject: FREN*', ['french']],
  ['subject:rate', []],
  ['rate -subject:french', ['file']],
  ['rate -subject:rate', ['french', 'file']],
  ['subject:"file I"', []],
  ['subject:->', []],
  ['subject:epic OR subject:bead', ['bead', 'epic']],
  ['from:system', []],
  ['to:operator', []],
  ['thread:BD-7 absent', []],
  ['', Object.keys(MAIL).reverse()],
])('the query %j finds %j', async (query, subjects) => {
  const { items, warnings } = await project.search_messages({ query });
  expect(items.map(({ subject }) => subject)).toEqual(subjects);
  expect(warnings).toBeUndefined();
});

test.each([
  ['from:Anne', 0, 'Nobody is named "Anne". The nearest names are Ann,'],
  ['to: @bob', 0, 'Nobody is named "@bob". The nearest names are Bob,'],
  ['rate -from:Bobby', 2, 'Nobody is named "Bobby"'],
  ['sender:Ann', 0, '"sender:" is no operator, so it was looked for as text. The operators are from: to: subject:'],
  ['sender: Ann', 0, '"sender:" is no operator'],
  ['frm:Ann', 0, '"frm:" is no operator'],
  ['rate -is:read', 2, '"is:" is no operator'],
  ['rate from:', 0, '"from:" has no value'],
  ['from: to:Ann', 0, '"from:" has no value'],
  ['thread:bd-8', 0, 'No thread "bd-8" yet.'],
])('the query %j finds %i and explains: %s', async (query, found, warning) => {
  const { items, warnings } = await project.search_messages({ query });
  expect([items.length, warnings]).toEqual([found, [expect.stringContaining(warning)]]);
});

test('text with a colon is searched as text, and is not remarked on', async () => {
  const other = await newProject(server, 'Ann');
  const texts = ['std::vector', 'http://x', 'TODO:', 'file.ts:42', 'C:\\temp', '"is:unread"'];
  for (const query of texts) expect(await other.search_messages({ query })).toEqual({ items: [], has_more: false });
  const { id } = await other.send('Ann', 'Ann', `${texts.join(' ')} node:fs`, { subject: 'Not working: a -> b' });
  for (const query of [...texts, 'node:fs', 'subject: not', 'subject:->'])
    expect(await other.search_messages({ query })).toEqual({
      items: [expect.objectContaining({ id })],
      has_more: false,
    });
});

test('a snippet tells long words apart by their ends', async () => {
  const other = await newProject(server, 'Ann');
  const [one, two] = ['One', 'Two'].map((end) => `TheVeryLongIdentifierNameNumber${end}`);
  await other.send('Ann', 'Ann', `${one} ${'filler '.repeat(80)}${two}`);
  expect((await other.search_messages({ query: two })).items[0].snippet).toContain(two);
});

test('a snippet shows the match, and not a longer word that starts like it', async () => {
  const other = await newProject(server, 'Ann');
  await other.send('Ann', 'Ann', `bd-70 ${'filler '.repeat(80)}bd-7 is done`);
  expect((await other.search_messages({ query: 'bd-7' })).items[0].snippet).toContain('bd-7 is done');
});

test('a hit shows the text around the match in place of its body', async () => {
  const [hit] = (await project.search_messages({ query: 'needle' })).items;
  expect(hit.snippet).toMatch(/^….*the needle sits here/);
  expect(hit).not.toHaveProperty('body_md');
});

test('results page back with before_id', async () => {
  const first = await project.search_messages({ query: 'bd-7', limit: 2 });
  const rest = await project.search_messages({ query: 'bd-7', limit: 2, before_id: first.items[1].id });
  expect([first.has_more, rest.has_more, rest.items.map(({ subject }) => subject)]).toEqual([true, false, ['epic']]);
});

test('any query succeeds', async () => {
  const piece = fc.oneof(
    fc.constantFrom(...`" - OR NOT from: * \\ ' ( [ % _ & | ! : { , \0 \ud800`.split(' '), ' '),
    fc.string({ unit: 'binary' }),
  );
  const succeeds = async (pieces) => {
    expect((await project.search_messages({ query: pieces.join('') })).items.length).toBeLessThanOrEqual(10);
  };
  await fc.assert(fc.asyncProperty(fc.array(piece), succeeds), { seed: 7, numRuns: 60 });
});

test('a progress bar, and hundreds of alternatives, are searched like anything else', { tags: 'slow' }, async () => {
  const other = await newProject(server, 'Ann');
  const subject = `${'🟩'.repeat(7)}🟥`;
  await other.send('Ann', 'Ann', `${'🟩'.repeat(100)} 100%_done`, { subject });
  for (const query of [subject, `${'no OR '.repeat(150)}done`, '%_']) {
    expect((await other.search_messages({ query })).items).toMatchObject([{ subject }]);
  }
  expect((await other.search_messages({ query: '_%' })).items).toEqual([]);
});

test('a search goes on past the messages that it rules out, through long mail and short', async () => {
  const other = await newProject(server, 'Ann');
  await other.send('Ann', 'Ann', 'red fox -> den', { subject: 'oldest' });
  await Promise.all(Array.from({ length: 5 }, () => other.send('Ann', 'Ann', `fox red ${'filler '.repeat(35_000)}`)));
  await Promise.all(Array.from({ length: 230 }, () => other.send('Ann', 'Ann', 'filler red fox')));
  for (const query of ['-filler', '"red fox" -filler', 'red -fill*', 'de*', '->', 'den']) {
    const { items, has_more } = await other.search_messages({ query, limit: 2 });
    expect([query, items.map(({ subject }) => subject), has_more]).toEqual([query, ['oldest'], false]);
  }
});
