// Checks what one host would read when it starts in each worktree. Of a worktree's faults only the first is given.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { HostHooks } from '../hosts/wiring.ts';
import { count } from '../output/phrases.ts';
import { editFile, textIfReadable } from '../setup/file-edit.ts';
import { filesOf, inspect, isWired, pathOf, programExists } from '../setup/find-hosts.ts';
import type { HostName } from '../setup/host-names.ts';
import { HOSTS } from '../setup/hosts.ts';
import { isPortable, isThisInstallation } from '../setup/launcher.ts';
import { isTracked, type Worktrees } from '../setup/worktrees.ts';
import type { Finding } from './finding.ts';
import { whyNotDenied } from './hook-proof.ts';

type Result = Omit<Finding, 'check'>;

/** Hosts read a matcher as a regular expression, and a missing one or `*` as every tool. */
function matches(matcher: unknown, tools: string[]): boolean {
  try {
    return !matcher || matcher === '*' || tools.some((tool) => new RegExp(String(matcher)).test(tool));
  } catch {
    return false;
  }
}

export class HostChecks {
  readonly #name: HostName;
  readonly #worktrees: Worktrees;
  readonly #fix: string;
  /** What each hook command said to the made-up conflict. Worktrees share commands, and each is run once. */
  readonly #tried = new Map<string, string | undefined>();

  constructor(name: HostName, worktrees: Worktrees) {
    this.#name = name;
    this.#worktrees = worktrees;
    this.#fix = `Run "agent-mail setup --host ${name}".`;
  }

  async run(): Promise<Result[]> {
    const { checkout } = this.#worktrees;
    // Claude Code makes worktrees for its own sessions, without running git's hooks. No other host is expected there.
    const isClaudes = (root: string) => root !== checkout.root && root.includes('/.claude/worktrees/');
    const roots = this.#worktrees.roots.filter((root) => this.#name === 'claude' || !isClaudes(root));
    if (!roots.some((root) => isWired(this.#name, root))) return [this.#unreadableFile(checkout.root) ?? []].flat();
    const faults = new Map<string, Result>();
    for (const root of roots) {
      const fault =
        this.#unreadableFile(root) ??
        this.#missingPart(root) ??
        (await this.#failedTrial(root)) ??
        this.#outdatedHooks(root);
      for (const one of [...this.#rejectedFiles(root), ...(fault ? [fault] : [])]) faults.set(one.detail, one);
    }
    if (faults.size > 0) return [...faults.values()];
    const files = new Set([this.#serverFile(checkout.root) ?? [], this.#hookFiles(checkout.root).slice(0, 1)].flat());
    const facts = [
      [...files].map((file) => this.#worktrees.nameOf(file)).join(', '),
      ...(this.#tried.size > 0 ? ['the hook denies a made-up conflict'] : []),
      ...(roots.length > 1 ? [`${count(roots.length, 'worktree')} are wired`] : []),
    ];
    return [{ status: 'ok', detail: facts.join('; ') }];
  }

  #about(path: string, status: Result['status'], text: string, fix = this.#fix): Result {
    return { status, detail: `${this.#worktrees.nameOf(path)} ${text}`, fix };
  }

  #serverFile(root: string): string | undefined {
    const { server } = HOSTS[this.#name];
    return [root, ...this.#worktrees.searchedAbove(this.#name, root)]
      .map((folder) => pathOf(server, folder))
      .find((path) => inspect(path, server.addNeeded ?? server.add).isComplete);
  }

  /** The file that the host reads from any folder comes first. */
  #hookFiles(root: string): string[] {
    const { hooks } = HOSTS[this.#name];
    if (!hooks) return [];
    const teamFile = hooks.readsTeamFile && hooks.teamFile;
    return [this.#worktrees.hooksFile(hooks, root), ...(teamFile ? [join(root, teamFile)] : [])];
  }

  #editHandlers(root: string, hooks: HostHooks) {
    // Codex takes Edit and Write for its own tool too.
    const tools = [hooks.editOf('').tool_name, ...(hooks.teamFile ? ['Write'] : [])];
    return this.#hookFiles(root).flatMap((path) =>
      hooks.part
        .handlersBeforeTools(textIfReadable(path))
        .filter(({ matcher }) => matches(matcher, tools))
        .map((handler) => ({ ...handler, file: path })),
    );
  }

  #unreadableFile(root: string): Result | undefined {
    const outcomes = filesOf(this.#name, root).map(({ path, part }) => editFile(path, part.remove, { dryRun: true }));
    const failure = outcomes.find(({ action }) => action === 'fail');
    return failure && this.#about(failure.path, 'failed', `cannot be used. ${failure.remark}`);
  }

  #rejectedFiles(root: string): Result[] {
    if (this.#unreadableFile(root)) return [];
    const needed = [this.#serverFile(root), this.#hookFiles(root)[0]];
    return this.#worktrees.rejectedFiles(this.#name, root).map(({ path, fault, stopsAllHooks }) => {
      const isNeeded =
        needed.includes(path) || HOSTS[this.#name].hooks?.part.handlersBeforeTools(textIfReadable(path)).length;
      const fix = 'Correct the file, and run "agent-mail doctor" again.';
      return this.#about(path, isNeeded || stopsAllHooks ? 'failed' : 'warning', fault, fix);
    });
  }

  #runsHooks(root: string, { part, teamFile, needsFolderAndTrust }: HostHooks): boolean {
    if (needsFolderAndTrust && !existsSync(join(root, HOSTS[this.#name].folder))) return false;
    const least = (teamFile && part.addAsReleased) || part.add;
    return this.#hookFiles(root).some(
      (path) => inspect(path, least).isComplete && part.handlersBeforeTools(textIfReadable(path)).length > 0,
    );
  }

  /** The hooks, the MCP server, or a program that one of them starts. */
  #missingPart(root: string): Result | undefined {
    const { server, hooks } = HOSTS[this.#name];
    const status = isWired(this.#name, root) ? 'failed' : 'warning';
    const [serverFile, hookFiles] = [this.#serverFile(root), this.#hookFiles(root)];
    if (hooks && !this.#runsHooks(root, hooks)) {
      const detail = `in ${root} it runs no hooks, or not all, so edits there are unchecked`;
      // The first release gave the other hosts no hooks, so their files are old and not broken.
      return { status: !hooks.teamFile ? 'warning' : serverFile ? 'failed' : status, detail, fix: this.#fix };
    }
    if (!serverFile) {
      return { status, detail: `in ${root} it has no Agent Mail tools`, fix: this.#fix.replace(/\.$/, ' there.') };
    }
    const parts = [
      { path: serverFile, add: server.add },
      ...(hooks ? hookFiles.map((path) => ({ path, add: hooks.part.add })) : []),
    ];
    for (const { path, add } of parts) {
      const missing = [...new Set(inspect(path, add).launchers.flat())].find((word) => !programExists(word));
      if (!missing) continue;
      const fix = isPortable([missing]) ? 'Put agent-mail on PATH.' : this.#fix;
      return this.#about(path, 'failed', `runs ${missing}, which cannot be found`, fix);
    }
    return undefined;
  }

  /** Runs each hook command on an edit of a held file, which it must deny. */
  async #failedTrial(root: string): Promise<Result | undefined> {
    const { hooks } = HOSTS[this.#name];
    if (!hooks) return undefined;
    const handlers = this.#editHandlers(root, hooks);
    if (handlers.length === 0) {
      const fix = `Remove its ${hooks.part.beforeTool} hook, and run "agent-mail setup".`;
      return this.#about(this.#worktrees.hooksFile(hooks, root), 'failed', 'has a matcher that takes no edit', fix);
    }
    for (const { command, launcher, file } of handlers) {
      // A host asks before it runs what a cloned repository names. Doctor does not ask, so it runs only Agent Mail.
      const isKnown = launcher !== undefined && (isPortable(launcher) || isThisInstallation(launcher));
      if (!isKnown && isTracked(dirname(dirname(file)), file)) {
        const fix = launcher ? this.#fix : 'Check that it runs "agent-mail hook".';
        return this.#about(file, 'warning', 'has a committed hook command that was not tried', fix);
      }
      if (!this.#tried.has(command)) this.#tried.set(command, await whyNotDenied(command, hooks, root));
      const said = this.#tried.get(command);
      // The user's wrapper may name a server of its own, in place of the stand-in.
      if (said) return this.#about(file, launcher ? 'failed' : 'warning', `lets a made-up conflict through: ${said}`);
    }
    return undefined;
  }

  /** Hooks that deny edits, but miss some tools or sessions, or run twice. */
  #outdatedHooks(root: string): Result | undefined {
    const { hooks } = HOSTS[this.#name];
    if (!hooks) return undefined;
    const [path, handlers] = [this.#worktrees.hooksFile(hooks, root), this.#editHandlers(root, hooks)];
    const file = handlers[0]?.file ?? path;
    if (!this.#hookFiles(root).some((one) => inspect(one, hooks.part.add).isComplete)) {
      const missed = hooks.readsTeamFile ? 'shell commands, MCP tools and sessions in a subfolder' : 'MCP tools';
      return this.#about(file, 'warning', `is from an earlier setup, so writes by ${missed} are unchecked`);
    }
    if (!inspect(path, hooks.part.add).isComplete) {
      return this.#about(file, 'warning', 'is not read by a session that starts in a subfolder');
    }
    const second = handlers.find(({ command }) => command !== handlers[0]?.command);
    return second && this.#about(second.file, 'warning', 'has a second hook command, so the hooks run twice');
  }
}
