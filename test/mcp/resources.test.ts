import { expect, test } from 'vitest';
import { post } from './bare-http.ts';
import { useSession } from './session.ts';
import { newTeam } from './team.ts';

const s = useSession();
const read = async (uri) => JSON.parse((await s.mcp.client.readResource({ uri })).contents[0].text);

test('a project is found by slug, by encoded key and by raw path', async () => {
  const { project_key } = await newTeam(s.server, `/srv/c++ 100%/${s.project_key}`);
  const { slug } = (await read('resource://projects')).find(({ human_key }) => human_key === project_key);
  for (const project of [slug, encodeURIComponent(project_key), project_key]) {
    expect(await read(`resource://project/${project}`)).toMatchObject({ slug, agents: { length: 3 } });
    expect((await read(`resource://agents/${project}`)).agents).toHaveLength(3);
    expect((await read(`resource://inbox/Ann?project=${project}`)).messages).toEqual([]);
  }
});

test('reservations come with their patterns as sent, and say whether they are active', async () => {
  const { project_key, ann } = await newTeam(s.server, `/srv/${s.project_key}`);
  await s.rest.file_reservation_paths({ ...ann, paths: [`${project_key}/src/**`, 'old.ts'] });
  await s.rest.release_file_reservations({ ...ann, paths: ['old.ts'] });
  const held = { agent: 'Ann', path_pattern: `${project_key}/src/**`, active: true };
  expect(await read(`resource://file_reservations/${project_key}?active_only=true`)).toMatchObject([held]);
  expect(await read(`resource://file_reservations/${project_key}?active_only=false`)).toMatchObject([
    held,
    { path_pattern: 'old.ts', active: false },
  ]);
});

test('no reservation is left out, however many there are', async () => {
  await s.rest.file_reservation_paths({ ...s.ann, paths: Array.from({ length: 600 }, (_, index) => `${index}.ts`) });
  expect(await read(`resource://file_reservations/${s.project_key}`)).toHaveLength(600);
});

test('a script reads an inbox without a handshake, and stamps nothing', async () => {
  await s.mailAnn('Old');
  await s.mailAnn('New');
  const uri = `resource://inbox/Ann?project=${s.project_key}&limit=1&include_bodies=false`;
  const { result } = await (
    await post(`${s.server.url}/api`, { id: 1, method: 'resources/read', params: { uri } })
  ).json();
  const { messages } = JSON.parse(result.contents[0].text);
  expect(messages).toMatchObject([{ subject: 'New', sender_name: 'Bob', unread: true }]);
  expect(messages[0]).not.toHaveProperty('body_md');
  expect((await s.rest.read_mail_notice(s.ann)).undelivered_count).toBe(2);
});

test('a thread whose id holds a slash is found, encoded or not', async () => {
  await s.mailAnn('Hi', { thread_id: 'feat/login' });
  for (const thread of ['feat/login', 'feat%2Flogin']) {
    expect((await read(`resource://thread/${thread}?project=${s.project_key}`)).messages).toMatchObject([
      { body_md: 'Hi' },
    ]);
  }
});

test.each([
  ['resource://mailbox/Ann', 'No resource is at'],
  ['resource://project/nowhere', 'project_not_found'],
  ['resource://inbox/Ann', 'add ?project='],
  ['resource://inbox/Ann?project=alpha&limit=ten', 'limit must be'],
])('%s is refused with its cause', async (uri, cause) => {
  await expect(read(uri)).rejects.toMatchObject({ code: -32602, message: expect.stringContaining(cause) });
});
