// No TOML library writes comments back, so lines are edited, and a parser confirms that only our table changed.
import { isDeepStrictEqual } from 'node:util';
import { parse, TomlError } from 'smol-toml';
import { CommandError } from '../exit-codes.ts';
import { lineBreakOf } from './file-edit.ts';
import {
  type ConfigPart,
  commandWords,
  FOREIGN_SERVER,
  type McpArguments,
  SERVER_NAME,
  unchanged,
  withBriefResults,
} from './json-parts.ts';
import { launcherIn } from './launcher.ts';

const OUR_HEADER = /^\s*\[\s*mcp_servers\s*\.\s*(["']?)agent-mail\1\s*[.\]]/;
const STRING = /"(?:[^"\\]|\\.)*"|'[^']*'/.source;
/** Formatters spread a long list over several lines. One with a comment in it is not matched, since that would be lost. */
const COMMAND_FIELD = new RegExp(`^([ \\t]*(command|args)\\s*=\\s*)(?:${STRING}|\\[(?:${STRING}|[\\s,])*\\])`, 'gm');
const UNEDITABLE_LAYOUT = `Its mcp_servers are laid out in a way that setup cannot edit. Use a [mcp_servers.NAME] table for each, and no comment inside args.`;

function read(text: string) {
  try {
    const { mcp_servers = {}, ...settings } = structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }));
    const { [SERVER_NAME]: entry, ...servers } = mcp_servers as Record<string, unknown>;
    return { entry, rest: { settings, servers } };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new CommandError(`It does not parse as TOML (line ${error.line}). Correct it.`);
  }
}

function confirmed(before: string, after: string, words: unknown[] | undefined): string {
  try {
    const { entry, rest } = read(after);
    if (isDeepStrictEqual([rest, entry && commandWords(entry)], [read(before).rest, words])) return after;
  } catch {
    // The refusal below says more than a line number in text that was never written.
  }
  throw new CommandError(UNEDITABLE_LAYOUT);
}

/** Applies `change` to the text of our table, and to that of each of its subtables. */
function mapOurTables(text: string, change: (table: string) => string): string {
  const tables = text.split(/(?<=\n)(?=[ \t]*\[)/);
  return tables.map((table) => (OUR_HEADER.test(table) ? change(table) : table)).join('');
}

const mapOurLines = (text: string, change: (line: string) => string) =>
  mapOurTables(text, (table) => table.replace(/[^\n]*\n|[^\n]+/g, change));

const tomlValue = (value: unknown) =>
  Array.isArray(value) ? `[${value.map((item) => JSON.stringify(item)).join(', ')}]` : JSON.stringify(value);

const commandFields = ([command, ...args]: unknown[]) => ({ command, args });

function appended(text: string, fields: object): string {
  const eol = lineBreakOf(text);
  const lines = Object.entries(fields).map(([key, value]) => `${key} = ${tomlValue(value)}`);
  const gap = text === '' ? '' : eol.repeat(text.endsWith('\n') ? 1 : 2);
  return text + gap + [`[mcp_servers.${SERVER_NAME}]`, ...lines, ''].join(eol);
}

export function tomlMcpServer(files: ConfigPart['files'], settings: object): ConfigPart {
  const adding =
    (argumentsFor: McpArguments): ConfigPart['add'] =>
    (launcher) =>
    (file, remark) => {
      const text = file ?? '';
      const { entry } = read(text);
      if (entry === undefined) {
        const words = [...launcher(), ...argumentsFor()];
        return confirmed(text, appended(text, { ...commandFields(words), ...settings }), words);
      }
      const current = launcherIn(commandWords(entry), 'mcp');
      if (!current) remark(FOREIGN_SERVER);
      const words = current && [...launcher(current), ...argumentsFor(commandWords(entry).slice(current.length))];
      if (!words || isDeepStrictEqual(words, commandWords(entry))) return text;
      const renew = (table: string) =>
        table.replace(
          COMMAND_FIELD,
          (_whole, start: string, key: 'command' | 'args') => start + tomlValue(commandFields(words)[key]),
        );
      return confirmed(text, mapOurTables(text, renew), words);
    };
  return {
    files,
    whenEmpty: '',
    add: adding(withBriefResults),
    addNeeded: adding(unchanged),
    remove(text, remark) {
      const { entry } = read(text ?? '');
      if (text === undefined || entry === undefined) return text;
      if (!launcherIn(commandWords(entry), 'mcp')) {
        remark(FOREIGN_SERVER);
        return text;
      }
      const rest = mapOurLines(text, (line) => (/^\s*(#|$)/.test(line) ? line : ''));
      return confirmed(text, rest.replace(/(?<=\n)\r?\n$/, ''), undefined) || undefined;
    },
  };
}
