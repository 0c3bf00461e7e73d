// The pre-commit hook gets a few lines that name no machine, since it may be committed or shared by many repositories.
// They run a script in this repository's git folder, and do nothing where there is none.
import { existsSync, lstatSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Checkout } from '@agent-mail/checkout';
import { settingsFolder } from '../checkout-settings.ts';
import { CommandError } from '../exit-codes.ts';
import { git } from '../git.ts';
import { type EditOptions, editFile, failure, type Outcome } from './file-edit.ts';
import { shellCommand, thisInstallation } from './launcher.ts';

const BLOCK = `# agent-mail: refuses files that another agent has reserved
agent_mail_guard="$(git rev-parse --git-common-dir)/agent-mail/guard"
if [ -f "$agent_mail_guard" ]; then sh "$agent_mail_guard" || exit 1; fi
`;
const SHEBANG = '#!/bin/sh\n';
const MOVED = 'pre-commit.before-agent-mail';
const WRAPPER = `${SHEBANG}${BLOCK}earlier="$(dirname "$0")/${MOVED}"
if [ -x "$earlier" ]; then exec "$earlier" "$@"; fi
`;

/** One script that serves several hooks tells them apart by its own name, and does nothing under another. */
const READS_OWN_NAME =
  /basename[\s("'-]+(\$\{?(0|BASH_SOURCE|PROGRAM_NAME)|__file|\w+\.argv)|\$\{0##|(argv\[0\]|__file__)\)\.(name|stem)/i;
const CALLED_BY_HAND = /^[^#\n]*\bagent-mail guard\b/m;

export const guardScriptPath = (checkout: Checkout) => join(settingsFolder(checkout), 'guard');

export function guardScript(): string {
  const words = thisInstallation();
  const present = words.map((word) => `[ -f ${shellCommand([word])} ]`).join(' && ');
  return `${SHEBANG}if ${present}; then exec ${shellCommand(words)} guard; fi
if command -v agent-mail >/dev/null; then exec agent-mail guard; fi
echo 'agent-mail: warning: reservations were not checked, since agent-mail has moved. Run "agent-mail setup" again.' >&2
`;
}

/** Husky generates the hooks in `.husky/_` anew at each install. They run the user's, one folder up, with sh. */
export function preCommitHook({ root }: Checkout): { path: string; isHusky: boolean } {
  const folder = resolve(root, git(root, 'rev-parse', '--git-path', 'hooks') ?? '');
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new CommandError(`Git's hooks are turned off, since core.hooksPath is ${folder}. Unset it.`);
  }
  const isHusky = basename(folder) === '_' && existsSync(join(folder, 'h'));
  return { path: join(isHusky ? dirname(folder) : folder, 'pre-commit'), isHusky };
}

const contentOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8').replaceAll('\r\n', '\n') : '');

/** Whether git would run our lines, or the user's own call of the guard. */
export function callsGuard({ path, isHusky }: ReturnType<typeof preCommitHook>): boolean {
  const text = contentOf(path);
  return (text.includes(BLOCK) || CALLED_BY_HAND.test(text)) && (isHusky || isExecutable(path));
}

const isExecutable = (path: string) => process.platform === 'win32' || (statSync(path).mode & 0o100) !== 0;

/** Lines can be added only to a shell script of the hook's own that git runs. */
function takesOurLines(path: string): boolean {
  if (!lstatSync(path).isFile() || !isExecutable(path)) return false;
  const text = contentOf(path);
  return !/[\0\uFFFD]/.test(text) && (!text.startsWith('#!') || /^#!.*\b(ba|da|z|k)?sh\b/.test(text));
}

/** Our lines come first, since the script may end in `exit` or `exec`. */
function withBlock(text = SHEBANG): string {
  if (text.replaceAll('\r\n', '\n').includes(BLOCK)) return text;
  const [shebang = ''] = /^#!.*\r?\n?/.exec(text) ?? [];
  return shebang + (shebang === '' || shebang.endsWith('\n') ? '' : '\n') + BLOCK + text.slice(shebang.length);
}

function addToHook(checkout: Checkout, options: EditOptions): Outcome {
  const hook = preCommitHook(checkout);
  const { path } = hook;
  if (callsGuard(hook)) return { path, action: 'keep' };
  if (contentOf(path).includes(BLOCK)) throw new CommandError('It is not executable, so git skips it. Run chmod +x.');
  if (hook.isHusky || !lstatSync(path, { throwIfNoEntry: false }) || takesOurLines(path)) {
    return editFile(path, withBlock, { ...options, mode: 0o777 });
  }
  if (READS_OWN_NAME.test(contentOf(path)) && isExecutable(path)) {
    throw new CommandError('It reads its own name, so it cannot be renamed. Have it run "agent-mail guard".');
  }
  const moved = join(dirname(path), MOVED);
  if (lstatSync(moved, { throwIfNoEntry: false })) throw new CommandError(`${MOVED} is in the way. Move it.`);
  if (!options.dryRun) {
    renameSync(path, moved);
    writeFileSync(path, WRAPPER, { mode: 0o777 });
  }
  return { path, action: 'update', remark: `The earlier hook is now ${MOVED}, and runs after the guard.` };
}

function removeFromHook(checkout: Checkout, options: EditOptions): Outcome {
  const { path } = preCommitHook(checkout);
  if (!contentOf(path).includes(BLOCK)) return { path, action: 'absent' };
  if (/^(global|system)\s/.test(git(checkout.root, 'config', '--show-scope', 'core.hooksPath') ?? '')) {
    return { path, action: 'keep', remark: 'Other repositories share it. Here its agent-mail lines now do nothing.' };
  }
  const moved = join(dirname(path), MOVED);
  if (contentOf(path) === WRAPPER && lstatSync(moved, { throwIfNoEntry: false })) {
    if (!options.dryRun) renameSync(moved, path);
    return { path, action: 'update', remark: 'The earlier hook is back in place.' };
  }
  const withoutBlock = (text = '') => {
    const rest = text.replace(BLOCK, '').replace(BLOCK.replaceAll('\n', '\r\n'), '');
    return rest === SHEBANG ? undefined : rest;
  };
  return editFile(path, withoutBlock, { dryRun: options.dryRun, whenEmpty: SHEBANG });
}

export function editCommitGuard(checkout: Checkout, remove: boolean, { dryRun }: EditOptions): Outcome[] {
  const rewrite = () => (remove ? undefined : guardScript());
  const script = editFile(guardScriptPath(checkout), rewrite, { dryRun, within: checkout.commonDir });
  let path = join(checkout.root, 'pre-commit');
  try {
    path = preCommitHook(checkout).path;
    return [(remove ? removeFromHook : addToHook)(checkout, { dryRun }), script];
  } catch (error) {
    return [failure(path, error), script];
  }
}
