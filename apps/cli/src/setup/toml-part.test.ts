import { expect, test } from 'vitest';
import { tomlMcpServer } from './toml-part.ts';

const part = tomlMcpServer(['config.toml'], {});
const add = (text) => part.add(() => ['C:\\bin\\node.exe', 'C:\\x\\agent-mail.js'])(text, () => {});
const remove = (text) => part.remove(text, () => {});

test.each([
  undefined,
  'a = 1\r\n',
  '[mcp_servers]\ndb = { command = "db" }\n',
  'big = 9007199254740993\nday = 2026-01-31\n',
])('the table is added to %j once, and removed without a trace', (text) => {
  expect(add(text)).toContain('[mcp_servers.agent-mail]');
  expect(add(add(text))).toBe(add(text));
  expect(remove(add(text))).toBe(text);
});

test('tables and comments that follow ours survive its removal', () => {
  const after = '\n# Profiles\n[profiles.fast]\nmodel = "x"\n';
  expect(remove(`${add('')}[mcp_servers.agent-mail.env]\nA = "1"\n${after}`)).toBe(after);
});

test.each(['\n', '\r\n'])('args that a formatter has spread over lines ending in %j are renewed', (eol) => {
  const file = (...args) =>
    ['[mcp_servers.agent-mail]', 'command = "agent-mail"', ...args, 'tool_timeout_sec = 120', ''].join(eol);
  const renew = (text) => part.add(() => ['agent-mail'])(text, () => {});
  expect(renew(file('args = [', '  "mcp",', "  '--tools', 'worker',", '] # ours'))).toBe(
    file('args = ["mcp", "--results", "brief", "--tools", "worker"] # ours'),
  );
  expect(() => renew(file('args = [', '  "mcp", # why', ']'))).toThrow('no comment inside args');
});

test('a layout that cannot be edited safely is refused', () => {
  expect(() => add('mcp_servers = { db = { command = "db" } }\n')).toThrow('cannot edit');
  expect(() => remove(add('note = """\n[mcp_servers.agent-mail]\nkeep this\n[x]\n"""\n'))).toThrow('cannot edit');
});
