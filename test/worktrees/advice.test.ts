// What grants, claims, releases and the status say about work in other checkouts.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inProject } from '../support/project.ts';
import { scratchFolder, useServer } from '../support/server.ts';
import { checkoutAt, newCrew, newMain } from './support.ts';

const server = useServer({ timings: { workplaceQuietMs: 1 } });
const WEEK = 7 * 86_400;

async function annAndBob() {
  const main = newMain();
  const crew = await newCrew(server, main);
  return {
    main,
    crew,
    ann: await crew.join('Ann', main.branch('ann')),
    bob: await crew.join('Bob', main.branch('bob')),
  };
}

const newTask = (crew, more) => crew.create_task({ agent_name: 'lead', subject: 'work', ...more });

test('a grant names the handed-over commit that the checkout lacks, until it is merged', async () => {
  const { ann, bob } = await annAndBob();
  const commit = await ann.handOver('a.ts', 1);
  expect(await bob.lacks('b.ts', 'src')).toEqual([]);
  const { unmerged, handovers } = await bob.reserve('*.ts');
  expect(handovers).toMatchObject([{ agent_name: 'Ann', commit, branch: 'ann' }]);
  expect(unmerged).toEqual([
    {
      branch: 'ann',
      commit,
      agent_name: 'Ann',
      paths: ['a.ts'],
      uncommitted: false,
      handed_over: true,
      checkout: ann.root,
      advice: `Commit your own work, then run "git merge ${commit}" before you edit.`,
    },
  ]);
  bob.git('merge', commit);
  expect(await bob.lacks('a.ts')).toEqual([]);
});

test('unfinished work is information, and no merge is advised', async () => {
  const { crew, ann, bob } = await annAndBob();
  const handed = await ann.handOver('a.ts', 1);
  const head = ann.edit('b.ts', 1, 'not handed over').commit();
  ann.write('src/new.ts');
  await crew.scan();
  const lacking = await bob.lacks('**');
  expect(lacking).toMatchObject([
    { commit: handed, paths: ['a.ts'], handed_over: true },
    { commit: head, paths: ['b.ts'], handed_over: false, uncommitted: false },
    { commit: head, paths: ['src/new.ts'], handed_over: false, uncommitted: true },
  ]);
  for (const { advice } of lacking.slice(1)) expect(advice).toMatch(/do not merge it.*mail Ann/);
});

describe('a grant', { tags: 'slow' }, () => {
  test('advises one merge where one commit has the other in it', async () => {
    const { main, crew, ann, bob } = await annAndBob();
    bob.git('merge', await ann.handOver('a.ts', 1));
    const commit = await bob.handOver('a.ts', 2);
    const cy = await crew.join('Cy', main.branch('cy'));
    expect(await cy.lacks('a.ts')).toMatchObject([{ agent_name: 'Bob', commit }]);
  });

  test('advises the commit with which squashed work has landed, and nothing to those who have that', async () => {
    const { main, crew, ann, bob } = await annAndBob();
    await ann.handOver('a.ts', 1);
    main.edit('b.ts', 1, 'meanwhile').commit();
    const squashed = main.squash('ann');
    main.edit('a.ts', 1, 'changed again').commit();
    const cy = await crew.join('Cy', main.branch('cy'));
    expect(await cy.lacks('a.ts')).toEqual([]);
    await crew.scan();
    expect(await bob.lacks('a.ts')).toMatchObject([
      { branch: 'main', commit: squashed, agent_name: 'Ann', handed_over: true },
      { branch: 'main', commit: main.head(), agent_name: null, handed_over: false },
    ]);
  });

  test('names what an agent has committed on the base itself', async () => {
    const { main, crew, bob } = await annAndBob();
    const commit = await (await crew.join('Cy', main)).handOver('src/c.ts', 1);
    expect(await bob.lacks('src/**')).toMatchObject([
      { branch: 'main', commit, paths: ['src/c.ts'], handed_over: true },
    ]);
  });

  test('follows a commit through a rebase, and forgets one that its branch has dropped', async () => {
    const { main, crew, ann, bob } = await annAndBob();
    await ann.handOver('a.ts', 1);
    main.edit('b.ts', 1, 'meanwhile').commit();
    ann.git('rebase', 'main');
    await crew.scan();
    expect(await bob.lacks('a.ts')).toMatchObject([{ commit: ann.head(), handed_over: true }]);
    ann.git('reset', '--hard', 'main');
    await crew.scan();
    expect(await bob.lacks('a.ts')).toEqual([]);
  });

  test('counts only the checkouts that an agent has used in the last week', async () => {
    const { main, crew, ann, bob } = await annAndBob();
    main.branch('nobody').edit('a.ts', 1, 'a person');
    ann.edit('a.ts', 1, 'ann');
    await crew.scan({ everyWorktree: true });
    expect(await bob.lacks('a.ts')).toMatchObject([{ agent_name: 'Ann' }]);
    expect([await crew.attention(), await ann.subjects()]).toEqual([[], []]);
    await crew.passTime(WEEK + 1);
    expect(await bob.lacks('a.ts')).toEqual([]);
  });

  test("lists a removed worktree's commits until its branch has landed or is deleted", async () => {
    const { main, crew, ann, bob } = await annAndBob();
    const cy = await crew.join('Cy', main.branch('cy'));
    ann.edit('a.ts', 1, 'ann').commit();
    cy.edit('b.ts', 1, 'cy').commit();
    ann.edit('src/c.ts', 1, 'lost with the folder');
    await crew.scan();
    for (const { root } of [ann, cy]) main.git('worktree', 'remove', '--force', root);
    await crew.scan();
    expect(await bob.lacks('**')).toMatchObject([{ branch: 'ann', paths: ['a.ts'] }, { branch: 'cy' }]);

    main.squash('ann');
    main.git('branch', '-D', 'cy');
    await crew.scan();
    expect((await crew.list_checkouts()).checkouts.map(({ branch }) => branch)).toEqual(['bob']);
  });

  test('tells a caller over HTTP from the stored reports alone', async () => {
    const { main, crew, ann } = await annAndBob();
    const worktree = main.branch('dee');
    const dee = inProject(server, join(worktree.root, 'src'));
    await dee.register_agent({ name: 'Dee' });
    const commit = await ann.handOver('src/c.ts', 1);
    expect((await dee.reserve('Dee', 'c.ts')).unmerged).toMatchObject([
      { commit, cannot_tell: expect.stringMatching(/not been reported/) },
    ]);
    await crew.scan();
    const { unmerged } = await dee.reserve('Dee', 'c.ts');
    expect([unmerged.length, unmerged[0].paths, unmerged[0].cannot_tell]).toEqual([1, ['src/c.ts'], undefined]);

    worktree.git('merge', commit);
    const own = worktree.edit('src/c.ts', 2, 'dee').commit();
    await crew.scan();
    expect(await dee.reserve('Dee', 'c.ts')).not.toHaveProperty('unmerged');
    await dee.release_file_reservations({ agent_name: 'Dee', commit: own.slice(0, 8) });
    await crew.scan();
    expect(await ann.lacks('src/c.ts')).toMatchObject([
      { agent_name: 'Dee', branch: 'dee', commit: own, handed_over: true },
    ]);
  });

  test('compares another clone by file names, and says so', async () => {
    const { main, crew, ann } = await annAndBob();
    const other = checkoutAt(join(scratchFolder(), 'other'));
    main.git('clone', main.root, other.root);
    other.git('switch', '--create', 'far');
    const far = await crew.join('Far', other);
    const commit = await far.handOver('a.ts', 1);
    expect(await ann.lacks('a.ts')).toMatchObject([{ commit, cannot_tell: expect.stringMatching(/another clone/) }]);
    ann.edit('a.ts', 1, 'ann');
    await crew.scan();
    const { conflicts, unchecked } = await crew.list_checkouts();
    expect([conflicts, unchecked[0].paths, unchecked[0].branches.sort()]).toEqual([[], ['a.ts'], ['ann', 'far']]);

    main.git('fetch', other.root, 'far:far');
    expect(await ann.lacks('a.ts')).toEqual([expect.not.objectContaining({ cannot_tell: expect.anything() })]);
  });
});

describe('a task', () => {
  test("brings its dependencies' missing commits, and says whether its own has reached the base", async () => {
    const { main, crew, ann, bob } = await annAndBob();
    await newTask(crew, { paths: ['a.ts'] });
    await newTask(crew, { paths: ['b.ts'], depends_on: [1] });
    const claim = await ann.claim();
    const commit = ann.edit('a.ts', 1, 'ann').commit();
    expect((await ann.finish(claim)).task).toMatchObject({ commit, branch: 'ann', merged: false });
    expect((await bob.claim()).unmerged).toMatchObject([{ task_id: 1, commit, paths: ['a.ts'], handed_over: true }]);
    expect((await crew.project_status()).unmerged_tasks).toEqual([
      { task_id: 1, subject: 'work', agent_name: 'Ann', branch: 'ann', commit },
    ]);

    main.squash('ann');
    await crew.scan();
    expect((await crew.list_tasks()).items[0].merged).toBe(true);
    expect(await crew.project_status()).not.toHaveProperty('unmerged_tasks');
    expect(await crew.events({ types: ['task.merged'] })).toMatchObject([{ data: { task_id: 1, commit } }]);
  });

  test('in a lone checkout is seen to have landed at the next release', { tags: 'slow' }, async () => {
    const main = newMain();
    const crew = await newCrew(server, main);
    const ann = await crew.join('Ann', main);
    main.git('switch', '--create', 'feature');
    await newTask(crew, { paths: ['a.ts'] });
    const claim = await ann.claim();
    ann.edit('a.ts', 1, 'ann').commit();
    expect((await ann.finish(claim)).task.merged).toBe(false);
    main.git('switch', 'main');
    await newTask(crew, { depends_on: [1] });
    expect((await ann.claim()).unmerged).toMatchObject([{ task_id: 1, branch: 'feature' }]);
    main.squash('feature');
    await ann.handOver('b.ts', 1);
    expect((await crew.read_task({ task_id: 1 })).task.merged).toBe(true);
  });

  test('that was lost shows the half-finished edits of its worker', { tags: 'slow' }, async () => {
    const { crew, ann, bob } = await annAndBob();
    await newTask(crew);
    await ann.claim({ lease_seconds: 60 });
    ann.write('src/half.ts');
    await crew.scan();
    await crew.passTime(61);
    expect((await bob.claim()).unmerged).toMatchObject([
      {
        agent_name: 'Ann',
        task_id: 1,
        paths: ['src/half.ts'],
        uncommitted: true,
        checkout: ann.root,
        advice: expect.stringMatching(/half done/),
      },
    ]);
  });

  test.each(['failed', 'pending', 'reopened'])('that is %s hands nothing over', { tags: 'slow' }, async (status) => {
    const { crew, ann, bob } = await annAndBob();
    await newTask(crew, { paths: ['a.ts'] });
    const claim = await ann.claim();
    ann.edit('a.ts', 1, 'ann').commit();
    await ann.finish(claim, status === 'reopened' ? {} : { status });
    expect((await ann.release()).warnings).toEqual([]);
    if (status === 'reopened') await crew.update_task({ agent_name: 'lead', task_id: 1, status: 'pending' });
    expect(await bob.lacks('a.ts')).toMatchObject([{ paths: ['a.ts'], handed_over: false }]);
  });

  test('whose work is not committed gets a warning, is not called merged, and can hand the commit over afterwards', async () => {
    const { crew, ann, bob } = await annAndBob();
    await newTask(crew, { paths: ['a.ts'] });
    const claim = await ann.claim();
    ann.edit('a.ts', 1, 'ann').edit('b.ts', 1, 'not of this task');
    const { task, warnings } = await ann.finish(claim);
    expect([task.merged, warnings]).toEqual([
      undefined,
      [expect.stringMatching(/^Your changes to "a.ts" are not committed/)],
    ]);
    const commit = ann.commit();
    expect(await ann.release()).toMatchObject({ released: 0, warnings: [] });
    expect((await crew.read_task({ task_id: 1 })).task).toMatchObject({ commit, merged: false });
    expect(await bob.lacks('a.ts')).toMatchObject([{ commit, handed_over: true }]);
  });
});

describe("a completed task's commit", { tags: 'slow' }, () => {
  async function completed() {
    const stage = await annAndBob();
    await newTask(stage.crew, { paths: ['a.ts'] });
    const claim = await stage.ann.claim();
    const commit = stage.ann.edit('a.ts', 1, 'ann').commit();
    await stage.ann.finish(claim);
    return { ...stage, commit, task: async () => (await stage.crew.read_task({ task_id: 1 })).task };
  }

  test('is not replaced by a release from a head that has moved on', async () => {
    const { main, crew, ann, commit, task } = await completed();
    ann.git('switch', '--create', 'next', 'main');
    await ann.release({ note: 'Done' });
    await (await crew.join('Ann', main)).release();
    expect(await task()).toMatchObject({ commit, branch: 'ann', merged: false });
  });

  test('is checked anew when another branch becomes the base', async () => {
    const { main, crew, task } = await completed();
    main.git('switch', '--create', 'review', 'ann');
    await crew.scan();
    expect((await task()).merged).toBe(true);
    main.git('switch', 'main');
    await crew.scan();
    expect((await task()).merged).toBe(false);
  });

  test('has landed with a squash that includes a later fix of the same line', async () => {
    const { main, crew, ann, bob, task } = await completed();
    ann.edit('a.ts', 1, 'after review').commit();
    main.squash('ann');
    bob.git('merge', 'main');
    expect(await bob.lacks('a.ts')).toEqual([]);
    await crew.scan();
    expect((await task()).merged).toBe(true);
  });

  test('is marked, and not advised, once its branch has dropped it', async () => {
    const { crew, ann, bob, commit } = await completed();
    ann.git('reset', '--hard', 'main');
    await crew.scan();
    await newTask(crew, { depends_on: [1] });
    expect((await bob.claim()).unmerged).toMatchObject([
      { commit, handed_over: false, advice: expect.stringMatching(/dropped/) },
    ]);
    expect((await crew.project_status()).unmerged_tasks).toMatchObject([{ commit, abandoned: true }]);
  });

  test('is not merged once it has been reverted', async () => {
    const { main, crew, ann, task } = await completed();
    ann.git('revert', '--no-edit', 'HEAD');
    ann.edit('b.ts', 1, 'ann').commit();
    main.edit('b.ts', 15, 'main').commit();
    await crew.scan();
    expect((await task()).merged).toBe(false);
    main.squash('ann');
    await crew.scan();
    expect((await task()).merged).toBe(false);
  });

  test('is not merged any more once the merge is undone', async () => {
    const { main, crew, task } = await completed();
    main.squash('ann');
    await crew.scan();
    main.git('reset', '--hard', 'HEAD~');
    await crew.scan();
    expect((await task()).merged).toBe(false);
  });

  test('does not make the next task merged, if that left its work uncommitted', async () => {
    const { main, crew, ann } = await completed();
    await newTask(crew, { paths: ['b.ts'] });
    const claim = await ann.claim();
    ann.edit('b.ts', 1, 'not committed');
    await ann.finish(claim);
    main.git('merge', 'ann');
    await crew.scan();
    expect((await crew.list_tasks()).items.map(({ merged }) => merged)).toEqual([true, undefined]);
  });

  test('is dropped too if the caller only named it', async () => {
    const { crew, ann, bob } = await annAndBob();
    await ann.reserve('a.ts');
    await crew.release_file_reservations({ agent_name: 'Ann', commit: ann.edit('a.ts', 1, 'ann').commit() });
    await crew.scan();
    expect(await bob.lacks('a.ts')).toMatchObject([{ handed_over: true }]);
    ann.git('reset', '--hard', 'main');
    await crew.scan();
    expect(await bob.lacks('a.ts')).toEqual([]);
  });

  test('stays advised if it was made on no branch', async () => {
    const { crew, ann, bob } = await annAndBob();
    ann.git('switch', '--detach');
    const commit = await ann.handOver('a.ts', 1);
    ann.git('switch', '--detach', 'main');
    await crew.scan();
    expect(await bob.lacks('a.ts')).toMatchObject([{ commit, handed_over: true }]);
  });
});

test.each([
  ['failed', ({ ann }, claim) => ann.finish(claim, { status: 'failed' })],
  [
    'was reopened',
    ({ ann, crew }, claim) =>
      ann.finish(claim).then(() => crew.update_task({ agent_name: 'lead', task_id: 1, status: 'pending' })),
  ],
  ['is in progress', () => {}],
  ['was lost', ({ crew }) => crew.passTime(61).then(() => crew.list_tasks())],
])('a release does not hand over the commits of a task that %s', { tags: 'slow' }, async (_how, end) => {
  const stage = await annAndBob();
  const { crew, ann, bob } = stage;
  await newTask(crew, { paths: ['a.ts', 'untouched.ts'] });
  const claim = await ann.claim({ lease_seconds: 60 });
  await ann.reserve('b.ts');
  ann.edit('a.ts', 1, 'broken').commit();
  await end(stage, claim);
  await ann.reserve('new.ts');
  expect(await ann.release()).toMatchObject({
    released: 2,
    warnings: [expect.stringMatching(/No commit was handed over.*"a.ts"/)],
  });
  await crew.retire_agent({ agent_name: 'Ann' });
  expect(await bob.lacks('a.ts')).toMatchObject([{ handed_over: false }]);
});

test.each([
  ['named no files', { paths: [] }],
  ['held the file to its end', { paths: ['a.ts'] }],
  ['released its only file early', { paths: ['a.ts'], releasesEarly: true }],
  ['released one of its files early', { paths: ['a.ts', 'untouched.ts'], releasesEarly: true }],
  ['should have named the file', { paths: ['untouched.ts'], newPaths: ['a.ts'] }],
])(
  'a release does not hand over the commits of a task that %s, and was reopened with other paths',
  { tags: 'slow' },
  async (_how, { paths, releasesEarly, newPaths = ['other.ts'] }) => {
    const { crew, ann, bob } = await annAndBob();
    await newTask(crew, { paths });
    const claim = await ann.claim();
    ann.edit('a.ts', 1, 'broken').commit();
    if (releasesEarly) await crew.release_file_reservations({ agent_name: 'Ann', paths: ['a.ts'] });
    await ann.finish(claim);
    await crew.update_task({ agent_name: 'lead', task_id: 1, paths: newPaths });
    await crew.update_task({ agent_name: 'lead', task_id: 1, status: 'pending' });
    await ann.reserve('new.ts');
    expect((await ann.release()).warnings).toEqual([expect.stringMatching(/No commit was handed over.*"a.ts"/)]);
    expect(await bob.lacks('a.ts')).toMatchObject([{ handed_over: false }]);
  },
);

test('work that is taken up again after a failure is handed over', { tags: 'slow' }, async () => {
  const { crew, ann, bob } = await annAndBob();
  await newTask(crew, { paths: ['a.ts'] });
  const claim = await ann.claim();
  ann.edit('a.ts', 1, 'broken').commit();
  await ann.finish(claim, { status: 'failed' });
  const commit = await ann.handOver('a.ts', 1, 'mended');
  expect(await bob.lacks('a.ts')).toMatchObject([{ commit, handed_over: true }]);
});

test.each([
  ['a task was completed before it', true],
  ['a clean file is released after it', false],
])('the commit that a warning asks for is handed over, also if %s', { tags: 'slow' }, async (_what, withTask) => {
  const { crew, ann, bob } = await annAndBob();
  await ann.reserve('b.ts', 'src/c.ts');
  await newTask(crew, { paths: ['a.ts'] });
  if (withTask) await ann.finish(await ann.claim());
  ann.edit('b.ts', 1, 'ann');
  expect((await ann.release(withTask ? {} : { paths: ['b.ts'] })).warnings).toEqual([
    expect.stringMatching(/not committed/),
  ]);
  if (!withTask) await ann.release({ paths: ['src/c.ts'] });
  const commit = ann.commit();
  expect((await ann.release()).warnings).toEqual([]);
  expect(await bob.lacks('b.ts')).toMatchObject([{ commit, handed_over: true }]);
});

test("a grant warns when another agent's checkout could not be read", { tags: 'slow' }, async () => {
  const { main, crew, ann, bob } = await annAndBob();
  ann.edit('a.ts', 1, 'ann').commit();
  main.edit('a.ts', 1, 'main').commit();
  expect(() => ann.git('merge', 'main')).toThrow();
  await crew.scan();
  expect((await bob.reserve('b.ts')).warnings).toEqual([expect.stringMatching(/work of Ann.*A merge is in progress/)]);
  ann.git('merge', '--abort');
  await crew.scan();
  expect(await bob.reserve('b.ts')).not.toHaveProperty('warnings');
});

describe('a conflict', () => {
  test('is mailed to both agents once, needs attention while it lasts, and is news again after it has cleared', async () => {
    const { crew, ann, bob } = await annAndBob();
    ann.edit('a.ts', 1, 'ann').commit();
    bob.edit('a.ts', 1, 'bob');
    await crew.scan();
    await crew.scan();
    const subject = 'Merge conflict ahead: ann and bob';
    expect([await ann.subjects(), await bob.subjects()]).toEqual([[subject], [subject]]);
    expect(await crew.attention()).toMatchObject([
      { kind: 'merge_conflict', branches: ['ann', 'bob'], paths: ['a.ts'] },
    ]);

    bob.git('restore', 'a.ts');
    await crew.scan();
    expect(await crew.attention()).toEqual([]);
    bob.edit('a.ts', 1, 'bob again');
    await crew.scan();
    expect(await ann.subjects()).toEqual([subject, subject]);
  });

  test("with the base goes to that branch's agent alone, and outlasts a look that cannot tell", {
    tags: 'slow',
  }, async () => {
    const { main, crew, ann, bob } = await annAndBob();
    const cy = await crew.join('Cy', main);
    ann.edit('a.ts', 1, 'ann').commit();
    main.edit('a.ts', 1, 'main').commit();
    await crew.scan();
    expect(() => ann.git('rebase', 'main')).toThrow();
    await crew.scan();
    expect(await crew.attention()).toMatchObject([{ agent_name: 'Ann', branches: ['ann', 'main'] }]);
    ann.git('rebase', '--abort');
    await crew.scan();
    expect(await Promise.all([ann, bob, cy].map((agent) => agent.subjects()))).toEqual([
      ['Merge conflict ahead: ann and main'],
      [],
      [],
    ]);
  });
});
