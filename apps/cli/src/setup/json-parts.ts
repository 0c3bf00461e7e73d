import type { Rewrite } from './file-edit.ts';
import { JsonDocument } from './json-document.ts';
import { type Launcher, launcherIn } from './launcher.ts';

/** Our part of one of a host's files. */
export interface ConfigPart {
  /** From the repository's root. The first that exists is used, or else the first. */
  files: [string, ...string[]];
  add(launcher: Launcher): Rewrite;
  /** `add` without what only makes a working file better, by which one tells whether a file has this part. */
  addNeeded?: ConfigPart['add'];
  remove: Rewrite;
  /** The file's text when it holds no settings. */
  whenEmpty: string;
}

export const SERVER_NAME = 'agent-mail';
export const FOREIGN_SERVER = `It has an "${SERVER_NAME}" server that setup did not write, which stays.`;

export const NO_SETTINGS = '{}\n';

export const fieldsOf = (value: unknown) => (value ?? {}) as Record<string, unknown>;
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function editing(change: (document: JsonDocument, remark: (text: string) => void) => void): Rewrite {
  return (text, remark) => {
    const document = new JsonDocument(text);
    const before = document.text;
    change(document, remark);
    if (document.text === before) return text;
    return document.text.trim() === '{}' ? undefined : document.text;
  };
}

/** Two parts of one file. */
export function together(first: ConfigPart, second: ConfigPart): ConfigPart {
  const withSecond =
    (add: ConfigPart['add']): ConfigPart['add'] =>
    (launcher) =>
    (text, remark) =>
      second.add(launcher)(add(launcher)(text, remark), remark);
  return {
    ...first,
    add: withSecond(first.add),
    addNeeded: withSecond(first.addNeeded ?? first.add),
    remove: (text, remark) => second.remove(first.remove(text, remark), remark),
  };
}

/** The words of an MCP entry's command, which is one list, or a program and its `args`. */
export const commandWords = (entry: unknown) => [fieldsOf(entry).command, fieldsOf(entry).args ?? []].flat();

/** What follows the launcher in an MCP entry's command, given what does now. */
export type McpArguments = (current?: unknown[]) => unknown[];

/** Flags that a user has added stay, a choice of results among them. */
export const withBriefResults: McpArguments = (current = ['mcp']) =>
  current.some((word) => String(word).startsWith('--results'))
    ? current
    : current.toSpliced(1, 0, '--results', 'brief');

export const unchanged: McpArguments = (current = ['mcp']) => current;

/** A stdio server under `key`. In an entry that is there already, only the command is renewed. */
export function mcpServer(files: ConfigPart['files'], key: string, entryFor: (words: string[]) => object): ConfigPart {
  const path = [key, SERVER_NAME];
  const adding = (argumentsFor: McpArguments) => (launcher: Launcher) =>
    editing((document, remark) => {
      const entry = document.get(path);
      if (entry === undefined) return document.set(path, entryFor([...launcher(), ...argumentsFor().map(String)]));
      const current = launcherIn(commandWords(entry), 'mcp');
      if (!current) return remark(FOREIGN_SERVER);
      const words = [...launcher(current), ...argumentsFor(commandWords(entry).slice(current.length))];
      if (Array.isArray(fieldsOf(entry).command)) return document.set([...path, 'command'], words);
      document.set([...path, 'command'], words[0]);
      document.set([...path, 'args'], words.slice(1));
    });
  return {
    files,
    whenEmpty: NO_SETTINGS,
    add: adding(withBriefResults),
    addNeeded: adding(unchanged),
    remove: editing((document, remark) => {
      const entry = document.get(path);
      if (launcherIn(commandWords(entry), 'mcp')) document.remove(path);
      else if (entry !== undefined) remark(FOREIGN_SERVER);
    }),
  };
}
