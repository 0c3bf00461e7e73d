import { expect, test } from 'vitest';
import { inProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const ensure = (human_key, roots) => server.client.ensure_project({ human_key, roots });

test('slashes, and the case of a plain id, make no new project', async () => {
  const project = await ensure('/x/My App');
  expect(project).toMatchObject({ slug: 'x-my-app', human_key: '/x/My App', roots: [], created: true });
  for (const key of ['/x/My App/', '//x//My App', '\\x\\My App', '/x/./y/../My App', 'x-my-app', 'X-My-App']) {
    expect(await ensure(key)).toEqual({ ...project, created: false });
  }
  expect((await ensure('ALPHA')).id).toBe((await ensure('alpha')).id);
  expect((await ensure('C:\\Code\\Shop')).id).toBe((await ensure('c:/code/shop/')).id);
});

test('different keys never merge, and a slug that is taken gets a suffix', async () => {
  const projects = await Promise.all(['/x/app-one', '/x/app_one', '/x/App-One', 'x_app_one'].map((key) => ensure(key)));
  expect(projects.map(({ slug }) => slug).sort()).toEqual(['x-app-one', 'x-app-one-2', 'x-app-one-3', 'x-app-one-4']);
  for (const { id, slug, human_key } of projects) {
    for (const project_key of [slug, human_key])
      expect((await server.client.read_project({ project_key })).id).toBe(id);
  }
});

test('the longest keys, and those with no letters, work in routes', async () => {
  for (const key of [`/${'語'.repeat(1000)}`, `/${'a/'.repeat(500)}b`, '___', '/100%/a?b#c']) {
    const { slug } = await ensure(key);
    await inProject(server, key).register_agent({ name: 'Ann' });
    expect((await inProject(server, slug).list_agents()).items).toHaveLength(1);
  }
});

test.each(['', ' ', '.', './app', '../app', '~/app', 'a\0'])('%j is no key', (key) =>
  refusal(ensure(key), 'invalid_input'),
);

test('a root works as the key, and so do absolute paths under it', async () => {
  const { id } = await ensure('/home/a/shop');
  expect(await ensure('/home/a/shop', ['/mnt/b/shop/', '/home/a/shop'])).toMatchObject({ id, roots: ['/mnt/b/shop'] });
  const clone = inProject(server, '/mnt/b/shop');
  await clone.register_agent({ name: 'Bob' });
  await clone.reserve('Bob', ['/mnt/b/shop/a.ts', '/home/a/shop/b.ts']);
  expect(await inProject(server, '/home/a/shop').held()).toEqual(['a.ts', 'b.ts']);
});

test("another project's directory cannot become a root, and the refusal makes nothing", async () => {
  await ensure('/taken');
  await refusal(ensure('/newcomer', ['/spare', '/taken']), 'invalid_input');
  await refusal(server.client.read_project({ project_key: '/newcomer' }), 'project_not_found');
  await ensure('/older');
  await refusal(ensure('/older', ['/spare', '/taken']), 'invalid_input');
  await refusal(ensure('/older', ['relative']), 'invalid_input');
  expect((await ensure('/older')).roots).toEqual([]);
});

test('projects are listed in pages', async () => {
  const [first, second] = [await ensure('listed-1'), await ensure('listed-2')];
  const page = await server.client.list_projects({ after_id: first.id - 1, limit: 1 });
  expect(page).toMatchObject({ items: [{ slug: 'listed-1' }], has_more: true });
  expect(await server.client.list_projects({ after_id: first.id })).toMatchObject({
    items: [{ id: second.id }],
    has_more: false,
  });
});
