import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addWorktree, git, newRepository } from '../support/git.ts';
import { inProject, refusal } from '../support/project.ts';
import { scratchFolder, useServer } from '../support/server.ts';

const server = useServer();

function linkTo(target) {
  const link = join(scratchFolder(), 'link');
  symlinkSync(target, link);
  return link;
}

test.each([0, 1, 2, 3, 4])(
  'a repository by symlink, slash, worktree and subfolder is one project (entered by way %i)',
  async (first) => {
    const repository = newRepository();
    const worktree = addWorktree(repository);
    const keys = [
      `${repository}/`,
      linkTo(repository),
      worktree,
      join(repository, 'src/api'),
      join(linkTo(worktree), 'src'),
    ];
    const { id } = await server.client.ensure_project({ human_key: keys[first] });
    for (const key of keys) {
      expect((await server.client.read_project({ project_key: key })).id).toBe(id);
      expect(await server.client.ensure_project({ human_key: key })).toMatchObject({ id, created: false });
    }
    expect((await server.client.ensure_project({ human_key: newRepository() })).id).not.toBe(id);
  },
);

test('agents in two git worktrees can mail each other, and do conflict', async () => {
  const repository = newRepository();
  const [left, right] = [addWorktree(repository), addWorktree(repository)].map((key) => inProject(server, key));
  await left.register_agent({ name: 'Ann' });
  await right.register_agent({ name: 'Bob' });

  await left.send('Ann', 'Bob', 'hello');
  expect(await right.inbox('Bob')).toMatchObject([{ from: 'Ann' }]);
  await left.reserve('Ann', `${left.key}/src/api/**`);
  await refusal(right.reserve('Bob', `${right.key}/src/api/index.ts`), 'reservation_conflict');
  await refusal(right.reserve('Bob', 'src'), 'reservation_conflict');

  git(repository, 'worktree', 'remove', left.key);
  expect((await left.release_file_reservations({ agent_name: 'Ann' })).released).toBe(1);
});

test('relative paths given with a subfolder start from it', async () => {
  const project = inProject(server, join(newRepository(), 'src'));
  await project.register_agent({ name: 'Ann' });
  await project.reserve('Ann', ['api/*.ts', '../README.md']);
  expect(await project.held()).toEqual(['src/api/*.ts', 'README.md']);
  expect((await project.check_file_reservations({ files: ['api/a.ts', 'a.ts'] })).conflicts).toMatchObject([
    { path: 'src/api/a.ts' },
  ]);
  await refusal(project.reserve('Ann', '../../outside'), 'path_outside_project');
});

test('an absolute path is placed in a worktree or symlink that nobody has registered from', async () => {
  const repository = newRepository();
  const project = inProject(server, repository);
  await project.register_agent({ name: 'Ann' });
  const nested = addWorktree(repository, join(repository, '.worktrees/feature'));
  await project.reserve('Ann', [
    `${nested}/a.ts`,
    `${addWorktree(repository)}/b.ts`,
    `${linkTo(repository)}/src/**/*.css`,
  ]);
  expect(await project.held()).toEqual(['a.ts', 'b.ts', 'src/**/*.css']);
});

test('a relative path into a worktree inside the repository conflicts with the same file held from there', async () => {
  const repository = newRepository();
  const main = inProject(server, repository);
  await main.register_agent({ name: 'Ann' });
  await main.reserve('Ann', 'README.md');
  const inner = inProject(server, addWorktree(repository, join(repository, '.claude/worktrees/w')));
  await inner.register_agent({ name: 'Bob' });
  await inner.reserve('Bob', 'src/a.ts');

  for (const path of ['.claude/worktrees/w/src/a.ts', './.claude/worktrees/w/**/*.ts', '.claude/worktrees/w']) {
    await refusal(main.reserve('Ann', path), 'reservation_conflict');
  }
  const { conflicts } = await main.check_file_reservations({
    files: ['.claude/worktrees/w/src/a.ts', '.claude/worktrees/w2/src/a.ts'],
  });
  expect(conflicts).toMatchObject([{ path: 'src/a.ts' }]);
});
