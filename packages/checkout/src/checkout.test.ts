import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { findCheckout, listWorktrees, realPath } from './index.ts';

let top;
const at = (path) => `${top}/${path}`;

beforeEach(() => {
  top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'checkout-')));
});
afterEach(() => fs.rmSync(top, { recursive: true, force: true }));

function git(directory, ...args) {
  const settings = ['user.name=Kim', 'user.email=kim@example.com', 'protocol.file.allow=always'];
  // A bare environment keeps out the user's configuration, and the GIT_DIR of a hook that runs these tests.
  execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
    cwd: at(directory),
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
    stdio: 'pipe',
  });
}

function createRepository(name, ...options) {
  git('.', 'init', ...options, name);
  git(name, 'commit', '--allow-empty', '-m', 'Start');
}

const addWorktree = (from, path) => git(from, 'worktree', 'add', '--detach', at(path));
const mkdir = (path) => fs.mkdirSync(at(path), { recursive: true });
const find = (path) => findCheckout(at(path));
const worktreesOf = async (path) => listWorktrees(await find(path));

describe('an ordinary repository', () => {
  beforeEach(() => createRepository('main'));

  test('is found from its top, a subfolder and a symlink', async () => {
    mkdir('main/a/b');
    fs.symlinkSync(at('main/a'), at('link'));
    const checkout = { root: at('main'), repository: at('main'), commonDir: at('main/.git') };
    expect(await find('main/')).toEqual({ ...checkout, subfolder: '' });
    expect(await find('main/a/b')).toEqual({ ...checkout, subfolder: 'a/b' });
    expect(await find('link/b')).toEqual({ ...checkout, subfolder: 'a/b' });
  });

  test('is shared by worktrees beside it, inside it and inside each other', async () => {
    const roots = ['beside', 'main/.trees/inside', 'beside/nested'];
    for (const root of roots) addWorktree('main', root);
    for (const root of roots) {
      expect(await find(root)).toEqual({
        root: at(root),
        repository: at('main'),
        commonDir: at('main/.git'),
        subfolder: '',
      });
      expect(await worktreesOf(root)).toEqual(['main', ...roots].map(at));
    }
  });

  test('is reached through relative and absolute pointers with CRLF and trailing blanks', async () => {
    addWorktree('main', 'fix');
    fs.writeFileSync(at('fix/.git'), 'gitdir: ../main/.git/worktrees/fix \t\r\n');
    fs.writeFileSync(at('main/.git/worktrees/fix/commondir'), `${at('main/.git')} \r\n`);
    fs.writeFileSync(at('main/.git/worktrees/fix/gitdir'), '../../../../fix/.git\r\n');
    expect(await find('fix')).toMatchObject({ repository: at('main') });
    expect(await worktreesOf('main')).toEqual([at('main'), at('fix')]);
  });

  test('lists no worktree that is gone or now belongs to another repository', async () => {
    for (const root of ['gone', 'reused']) {
      addWorktree('main', root);
      fs.rmSync(at(root), { recursive: true });
    }
    createRepository('reused');
    expect(await worktreesOf('main')).toEqual([at('main')]);
  });

  test('keeps a worktree that was moved by hand', async () => {
    addWorktree('main', 'old');
    fs.renameSync(at('old'), at('new'));
    expect(await worktreesOf('new')).toEqual([at('main'), at('new')]);
    expect(await worktreesOf('main')).toEqual([at('main')]);
  });

  test('does not take a pruned worktree inside it for a subfolder', async () => {
    addWorktree('main', 'main/old');
    fs.renameSync(at('main/old'), at('main/new'));
    git('main', 'worktree', 'prune');
    expect(await find('main/new')).toBeUndefined();
  });

  test('gives nothing for a missing directory, a file, a symlink loop or a path with NUL', async () => {
    fs.writeFileSync(at('main/file'), '');
    fs.symlinkSync('loop', at('main/loop'));
    for (const path of ['missing', 'file', 'loop', 'a\0b']) expect(await find(`main/${path}`)).toBeUndefined();
  });

  test.skipIf(process.getuid?.() === 0)('gives nothing for an unreadable directory', async () => {
    fs.mkdirSync(at('main/closed'), { mode: 0 });
    const found = await find('main/closed');
    fs.chmodSync(at('main/closed'), 0o700);
    expect(found).toBeUndefined();
  });

  test.each([
    ['an empty folder', (path) => fs.mkdirSync(path)],
    ['an empty file', (path) => fs.writeFileSync(path, '')],
    ['other text', (path) => fs.writeFileSync(path, 'hello\n')],
    ['a FIFO', (path) => execFileSync('mkfifo', [path])],
    ['an endless device', (path) => fs.symlinkSync('/dev/zero', path)],
    [
      'a file too large to read whole',
      (path) => {
        fs.writeFileSync(path, '');
        fs.truncateSync(path, 2 ** 32);
      },
    ],
  ])('passes over a .git that is %s', async (_, create) => {
    for (const directory of ['main/inner', 'alone']) {
      mkdir(directory);
      create(at(`${directory}/.git`));
    }
    expect(await find('main/inner')).toMatchObject({ root: at('main'), subfolder: 'inner' });
    expect(await find('alone')).toBeUndefined();
  });
});

describe('other layouts', () => {
  test.each([
    ['store.git', 'store.git'],
    ['store/.git', 'store'],
  ])('the worktrees of the bare repository %s agree, and it is not listed itself', async (bare, repository) => {
    createRepository('origin');
    git('.', 'clone', '--bare', 'origin', bare);
    for (const root of ['one', 'two']) addWorktree(bare, root);
    for (const root of ['one', 'two']) {
      expect(await find(root)).toMatchObject({ repository: at(repository), commonDir: at(bare) });
      expect(await worktreesOf(root)).toEqual([at('one'), at('two')]);
    }
  });

  test('the working trees of a separate git directory agree', async () => {
    createRepository('main', '--separate-git-dir', at('store'));
    addWorktree('main', 'fix');
    expect(await find('main')).toMatchObject({ root: at('main'), repository: at('store') });
    expect(await find('fix')).toMatchObject({ root: at('fix'), repository: at('store') });
    expect(await worktreesOf('main')).toEqual([at('main'), at('fix')]);
  });

  test.each(['outer/lib', 'outer/vendor/c# lib'])('the submodule %s is its own repository', async (path) => {
    createRepository('library');
    createRepository('outer');
    git('outer', 'submodule', 'add', at('library'), path.slice('outer/'.length));
    addWorktree(path, 'fix');
    expect(await find(path)).toMatchObject({ root: at(path), repository: at(path) });
    expect(await find('fix')).toMatchObject({ repository: at(path) });
    expect(await worktreesOf('fix')).toEqual([at(path), at('fix')]);
    expect(await worktreesOf(dirname(path))).toEqual([at('outer')]);
  });
});

describe('realPath', () => {
  test.each([
    ['link', 'real/deep'],
    ['link/', 'real/deep'],
    ['link/new/file.rb', 'real/deep/new/file.rb'],
    ['link/../new.rb', 'real/new.rb'],
    ['loop/new.rb', 'loop/new.rb'],
    ['link/a\0b', 'real/deep/a\0b'],
  ])('%j resolves to %j', async (path, real) => {
    mkdir('real/deep');
    fs.symlinkSync(at('real/deep'), at('link'));
    fs.symlinkSync('loop', at('loop'));
    expect(await realPath(at(path))).toBe(at(real));
  });
});
