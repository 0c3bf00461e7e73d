import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';

/** The words that start `agent-mail`, given those that a file has now, if any. */
export type Launcher = (current?: string[]) => string[];

export const PORTABLE = ['agent-mail'];

const binFile = () => realpathSync(process.argv[1] ?? '');

/** By full path, since a host that was started from a desktop has another PATH than the shell. */
export const thisInstallation = () => [process.execPath, binFile()];

export const installationRoot = () => dirname(dirname(binFile()));

/** The words before `subcommand`, if setup could have written them. A command that the user has wrapped is theirs. */
export function launcherIn(words: unknown[], subcommand: string): string[] | undefined {
  const launcher = words.slice(0, Math.max(words.indexOf(subcommand), 0)).map(String);
  const names = launcher.map((word) => word.replace(/^.*[\\/]/, ''));
  return /^(node[^/]*\/)?agent-mail(\.js)?$/.test(names.join('/')) ? launcher : undefined;
}

export function shellCommand(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

/** The words of a command that `shellCommand` could have made, and nothing for any other. */
export function shellWords(command: string): string[] | undefined {
  const words = (command.match(/(?:'[^']*'|\\'|[^\s'])+/g) ?? []).map((word) =>
    word.replace(/'([^']*)'|\\(')/g, '$1$2'),
  );
  return shellCommand(words) === command ? words : undefined;
}
