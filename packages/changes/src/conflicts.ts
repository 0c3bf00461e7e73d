/** Two checkouts conflict where both have changed a path, and a real merge of their present contents fails. */
import type { Clone } from './clone.ts';
import { recordsOf } from './git.ts';
import { missingWork } from './landed.ts';
import { type Scratch, statOf } from './scratch.ts';
import { changedIn, someFiles, uncommittedIn, type Work } from './work.ts';
import { filesWithAttribute } from './working-tree.ts';

const BUILT_IN_DRIVERS = ['text', 'binary', 'union'];
/** What stands in a name for bytes that are not UTF-8. Such a file cannot be opened by that name. */
const UNREADABLE = '\uFFFD';

export interface Comparison {
  conflicted: string[];
  cannotTell?: string;
}

const foldersOf = (name: string) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));

/** The names in both lists, and those where one side has a file and the other has files in a folder of that name. */
function sharedNames(ours: string[], theirs: string[]): Set<string> {
  const meeting = (names: string[], others: Set<string>) =>
    names.flatMap((name) => {
      const met = [name, ...foldersOf(name)].filter((path) => others.has(path));
      return met.length > 0 ? [name, ...met] : [];
    });
  return new Set([...meeting(ours, new Set(theirs)), ...meeting(theirs, new Set(ours))]);
}

/** A commit with the checkout's present contents, as far as they bear on the shared files. */
function presentContents(scratch: Scratch, { tree, head }: Work, shared: Set<string>): Promise<string> | string {
  if (!tree) return head;
  // A shared file that is gone may have been renamed, and git can only see that if it has the new file too.
  const mayHaveRenamed = [...shared].some((name) => statOf(tree.root, name)?.isDirectory() !== false);
  return scratch.commitFiles(
    tree,
    head,
    tree.uncommitted.filter((name) => mayHaveRenamed || shared.has(name)),
  );
}

/** The earlier name of each file that one of the commits has renamed since the fork. */
async function formerNames(scratch: Scratch, fork: string, commits: string[]): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const commit of commits) {
    const fields = recordsOf(
      await scratch.git(['diff-tree', '-r', '-z', '-M', '--name-status', '--diff-filter=R', fork, commit]),
    );
    for (let at = 0; at < fields.length; at += 3) names.set(fields[at + 2] as string, fields[at + 1] as string);
  }
  return names;
}

export async function compare(clone: Clone, ours: Work, theirs: Work): Promise<Comparison> {
  const sharedByName = sharedNames(changedIn(ours), changedIn(theirs));
  if (sharedByName.size === 0) return { conflicted: [] };

  // Work that has landed on the other side is no conflict, whatever has happened to it there since.
  const notLanded = async (work: Work, other: Work) => [
    ...(await missingWork(clone, work.head, other.head)).paths,
    ...uncommittedIn(work),
  ];
  const stillShared = sharedNames(await notLanded(ours, theirs), await notLanded(theirs, ours));
  const shared = new Set([...sharedByName].filter((name) => stillShared.has(name)));
  if (shared.size === 0) return { conflicted: [] };

  const root = ours.tree?.root ?? theirs.tree?.root ?? clone.checkout.root;
  const scratch = await clone.scratch(ours.head);
  const commits = [
    await presentContents(scratch, ours, shared),
    await presentContents(scratch, theirs, shared),
  ] as const;
  const merge = await scratch.merge(...commits, root);
  const [fork = ''] = merge.conflicted.every((name) => shared.has(name))
    ? []
    : await clone.forksOf(ours.head, theirs.head);
  const renamed = fork ? await formerNames(scratch, fork, [...commits]) : new Map<string, string>();
  // Any other conflict is one between a stale branch and the base, and no concern of this pair.
  const conflicted = merge.conflicted.filter((name) => shared.has(name) || shared.has(renamed.get(name) ?? ''));

  const names = [...new Set([...shared, ...conflicted])];
  const isCustom = (driver: string) => !BUILT_IN_DRIVERS.includes(driver);
  const needDriver = await filesWithAttribute('merge', isCustom, names, { cwd: root, signal: clone.signal });
  const beyondUs = new Set([
    ...needDriver,
    ...merge.submodules,
    ...(ours.tree?.filtered ?? []),
    ...(theirs.tree?.filtered ?? []),
  ]);
  const doubtful = names.filter((name) => beyondUs.has(name) || name.includes(UNREADABLE));
  return {
    conflicted: conflicted.filter((name) => !doubtful.includes(name)).sort(),
    ...(doubtful.length > 0 && {
      cannotTell: `Merging ${someFiles(doubtful)} takes a filter, a merge driver or a submodule, or the name is not UTF-8.`,
    }),
  };
}
