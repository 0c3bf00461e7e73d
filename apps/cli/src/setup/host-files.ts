// Writes the hosts' files so that one setup covers every worktree. A worktree other than the one in which setup runs
// may be an agent's, so what is put there is hidden from git, and a file that git tracks there is left as it is. The one
// exception is the main checkout's hooks file, tracked or not, since Claude Code and Codex read it for all worktrees.
import { existsSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { HostHooks } from '../hosts/wiring.ts';
import { editFile, failure, type Outcome, textIfReadable } from './file-edit.ts';
import { inspect, pathOf, programExists, worktreeParts } from './find-hosts.ts';
import { editExcludes } from './git-exclude.ts';
import type { HostName } from './host-names.ts';
import { HOSTS } from './hosts.ts';
import type { ConfigPart } from './json-parts.ts';
import { isPortable, isSameFile, isThisInstallation, type Launcher, PORTABLE, thisInstallation } from './launcher.ts';
import { isTracked, type Worktrees } from './worktrees.ts';

export interface WiringOptions {
  portable?: boolean;
  dryRun?: boolean;
  /** Git has just made the checkout. Only its own files are written, and as in any other agent's worktree. */
  isNewWorktree?: boolean;
}

const TRUST_AGAIN = 'Codex skips new and changed hooks until you trust them again under /hooks.';

class HostFiles {
  readonly outcomes: Outcome[] = [];
  /** Files for git to ignore, from a worktree's root. */
  readonly hidden: string[] = [];
  readonly #worktrees: Worktrees;
  readonly #options: WiringOptions;
  readonly #roots: string[];
  /** The worktree in which the user has run setup. */
  readonly #here: string | undefined;
  readonly #words: string[];

  constructor(worktrees: Worktrees, options: WiringOptions) {
    const { root } = worktrees.checkout;
    this.#worktrees = worktrees;
    this.#options = options;
    this.#roots = options.isNewWorktree ? [root] : worktrees.roots;
    this.#here = options.isNewWorktree ? undefined : root;
    this.#words = options.portable ? PORTABLE : thisInstallation();
  }

  add(name: HostName): void {
    const { hooks, folder } = HOSTS[name];
    // Outer worktrees first, since the ones inside them may need no file.
    for (const root of this.#roots.toSorted()) for (const part of worktreeParts(name)) this.#addPart(name, part, root);
    if (!hooks?.teamFile) return;
    const folders = new Set(this.#roots.map((root) => this.#worktrees.hooksFolder(hooks, root)));
    for (const hooksFolder of folders) {
      if (this.#here || this.#roots.includes(hooksFolder)) this.#addSharedHooks(hooks, hooks.teamFile, hooksFolder);
    }
    if (hooks.needsFolderAndTrust) for (const root of this.#roots) this.#makeFolder(join(root, folder));
  }

  #addPart(name: HostName, part: ConfigPart, root: string): void {
    const { portable, dryRun } = this.#options;
    const path = pathOf(part, root);
    if (root !== this.#here) {
      const hasPart = (folder: string) => inspect(pathOf(part, folder), part.addNeeded ?? part.add).isComplete;
      const isThere = hasPart(root);
      if (!isThere && this.#worktrees.searchedAbove(name, root).some(hasPart)) return;
      const lacking = part === HOSTS[name].server ? 'tools' : 'hooks';
      const remark = `${name} has no Agent Mail ${lacking} in that worktree until a commit brings them, or you run setup there.`;
      const isTheirs = isTracked(root, path);
      if (isTheirs || portable) {
        // An earlier setup's copy would be in the way of the merge that brings the team's file.
        const isCopy = !isTheirs && inspect(path, part.add).launchers.some((words) => !isPortable(words));
        const removal = isCopy ? editFile(path, part.remove, { dryRun, whenEmpty: part.whenEmpty }) : undefined;
        if (removal || !isThere)
          this.outcomes.push({ path, action: 'keep', ...removal, remark: removal?.remark ?? remark });
        return;
      }
      this.hidden.push(relative(root, path));
    }
    const rewrite = part.add(() => this.#words);
    this.outcomes.push(editFile(path, rewrite, { dryRun }));
  }

  #addSharedHooks(hooks: HostHooks, teamFile: string, folder: string): void {
    const { part, readsTeamFile, needsFolderAndTrust } = hooks;
    const { handlersBeforeTools } = part;
    const launcherIn = (file: string) => handlersBeforeTools(textIfReadable(file))[0]?.launcher;
    const { portable, dryRun } = this.#options;
    const path = pathOf(part, folder);
    const teamFiles = this.#roots
      .filter((root) => this.#worktrees.hooksFolder(hooks, root) === folder)
      .map((root) => ({ root, file: join(root, teamFile) }))
      .filter(({ file }) => file !== path && !isSameFile(file, path));
    // Only a tracked file that setup's own worktree has from the first release is changed, for the user to commit.
    const isOursToMove = (root: string, file: string) =>
      readsTeamFile && root === this.#here && !isPortable(launcherIn(file));
    const staying = teamFiles.filter(({ root, file }) => !isOursToMove(root, file) && isTracked(root, file));

    const words = readsTeamFile ? this.#wordsBeside(staying.map(({ file }) => launcherIn(file))) : this.#words;
    const launcher: Launcher = (current) =>
      needsFolderAndTrust && !portable && current && isThisInstallation(current) ? current : words;
    const earlier = teamFiles.map(({ file }) => textIfReadable(file)).find((text) => handlersBeforeTools(text).length);
    const hadHooks = handlersBeforeTools(textIfReadable(path)).length > 0 || earlier !== undefined;
    const outcome = editFile(path, part.add(launcher, earlier), { dryRun });
    const isChanged = outcome.action === 'create' || outcome.action === 'update';
    this.outcomes.push(needsFolderAndTrust && hadHooks && isChanged ? { ...outcome, remark: TRUST_AGAIN } : outcome);
    if (readsTeamFile || (folder !== this.#here && !portable)) this.hidden.push(part.files[0]);

    // The earlier hooks go only once the host is sure to run the new ones.
    const isReplaced = outcome.action !== 'fail' && !hooks.faultIn?.(textIfReadable(path) ?? '');
    for (const copy of teamFiles) {
      if (portable && copy.root === this.#here) {
        this.outcomes.push(editFile(copy.file, part.add(launcher), { dryRun }));
      } else if (isReplaced && !staying.includes(copy)) {
        const moved = editFile(copy.file, part.remove, { dryRun, whenEmpty: part.whenEmpty });
        const remark = moved.remark ?? `The hooks are now in ${this.#worktrees.nameOf(path)}.`;
        if (moved.action !== 'keep') this.outcomes.push({ ...moved, remark });
      }
    }
  }

  /** Claude Code runs a command once, however many files have it. So a committed file's words are kept where they work. */
  #wordsBeside(committed: (string[] | undefined)[]): string[] {
    if (this.#options.portable || (committed.some(isPortable) && PORTABLE.every(programExists))) return PORTABLE;
    return committed.find((words) => words && isThisInstallation(words)) ?? this.#words;
  }

  #makeFolder(path: string): void {
    try {
      if (!this.#options.dryRun && !existsSync(path)) mkdirSync(path);
    } catch (error) {
      this.outcomes.push(failure(path, error));
    }
  }
}

/** The files of these hosts that a team may commit, from a worktree's root. */
export const teamFilesOf = (hosts: readonly HostName[]) =>
  hosts.flatMap((name) =>
    [...worktreeParts(name).flatMap(({ files }) => files), HOSTS[name].hooks?.teamFile ?? []].flat(),
  );

export function addHostFiles(worktrees: Worktrees, hosts: HostName[], options: WiringOptions): Outcome[] {
  const files = new HostFiles(worktrees, options);
  for (const name of hosts) files.add(name);
  const drop = options.portable ? teamFilesOf(hosts) : [];
  return [...files.outcomes, ...editExcludes(worktrees.checkout, { add: files.hidden, drop }, options.dryRun)];
}
