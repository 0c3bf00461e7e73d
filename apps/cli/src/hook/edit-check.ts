import { basename, dirname, join } from 'node:path';
import { findCheckout, realPath } from '@agent-mail/checkout';
import { describeConflicts } from '../output/phrases.ts';
import { heldFiles } from '../project/held-files.ts';
import { beneath, isLocalDirectory, type Place, placeOfCheckout } from '../project/place.ts';
import { editedFiles } from './edited-files.ts';
import type { HookInput } from './hook-input.ts';
import { editorOf } from './identity.ts';
import type { Memory } from './memory.ts';
import { sceneOf } from './scene.ts';

/** Each project that holds a real path, with the file's name there. A submodule's file is in its parent too. */
async function namesOf(file: string, home: Place, homeRoot: string): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const add = (key: string, root: string) => {
    const name = beneath(root, file);
    // The innermost counts, since a worktree may lie inside the main one.
    if (name && !names.has(key)) names.set(key, name);
  };
  for (let folder = dirname(file); dirname(folder) !== folder; folder = dirname(folder)) {
    if (!isLocalDirectory(folder)) continue;
    const checkout = await findCheckout(folder);
    if (!checkout) break;
    add(checkout.repository === home.checkout?.repository ? home.key : placeOfCheckout(checkout).key, checkout.root);
    folder = checkout.root;
  }
  add(home.key, homeRoot);
  return names;
}

/** A symlink is edited under its own name and under its target's. */
async function realNames(file: string): Promise<string[]> {
  const own = join(await realPath(dirname(file)), basename(file));
  return [process.platform === 'win32' ? own.replaceAll('\\', '/') : own, await realPath(file)];
}

/** Why the edit must not happen, if another agent holds one of its files. */
export async function reasonToDeny(input: HookInput, memory: Memory): Promise<string | undefined> {
  const edited = editedFiles(input);
  if (edited.length === 0) return undefined;
  const editor = editorOf(input, memory);
  const { client, place } = await sceneOf(input.directory, editor);
  const homeRoot = place.root ?? (await realPath(input.directory));

  const byProject = new Map<string, string[]>();
  for (const file of new Set((await Promise.all(edited.map(realNames))).flat())) {
    for (const [key, name] of await namesOf(file, place, homeRoot)) {
      byProject.set(key, [...(byProject.get(key) ?? []), name]);
    }
  }
  const checks = await Promise.allSettled(
    [...byProject].map(([project_key, files]) => heldFiles(client, { project_key, agent_name: editor?.name, files })),
  );
  const conflicts = checks.flatMap((check) => (check.status === 'fulfilled' ? check.value : []));
  const failure = checks.find((check) => check.status === 'rejected');
  if (conflicts.length === 0 && failure) throw failure.reason;
  if (conflicts.length === 0) return undefined;

  return [
    'Agent Mail denied this edit.',
    ...describeConflicts(conflicts, 10).map((line) => `${line}.`),
    'Work on other files, mail the holder, or call file_reservation_paths with wait_seconds or notify.',
    editor
      ? `This session is known as ${editor.name}.`
      : 'This session has no name yet. If you are the holder, call register_agent with that name.',
  ].join('\n');
}
