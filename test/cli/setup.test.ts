// @module-tag slow
import { execFile } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BIN, cleanEnv } from '../support/processes.ts';
import { refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { deadAddress, newRepository } from './repository.ts';

const server = useServer();
const ALL = ['setup', '--host', 'claude', '--host', 'codex,cursor,gemini,amp,opencode'];
const CLAUDE = ['setup', '--host', 'claude'];

const theirHook = { matcher: 'Bash', hooks: [{ type: 'command', command: './lint.sh' }] };
const THEIR_FILES = {
  '.claude/settings.local.json': `${JSON.stringify({ model: 'x', hooks: { PreToolUse: [theirHook] } }, null, '\t')}\n`,
  '.mcp.json': '\uFEFF{\r\n    "mcpServers": {\r\n        "db": { "command": "db" }\r\n    }\r\n}',
  '.codex/config.toml': '# Ours\nmodel = "x" # fast\n\n[mcp_servers.db]\ncommand = "db"\n',
  'opencode.jsonc': '{\n  // Ours\n  "mcp": {\n    "db": { "type": "local" }, // the database\n  },\n}\n',
};

function withTheirFiles() {
  const repository = newRepository(server.url);
  for (const [name, text] of Object.entries(THEIR_FILES)) repository.write(name, text);
  return repository;
}

describe('setup', () => {
  test('it merges with existing settings, changes nothing the second time, and --remove restores every byte', {
    tags: 'smoke',
  }, async () => {
    const repository = withTheirFiles();
    const before = repository.snapshot();
    await repository.ok(ALL);
    const { model, hooks } = JSON.parse(repository.read('.claude/settings.local.json'));
    expect([model, hooks.PreToolUse.length, hooks.PreToolUse[0]]).toEqual(['x', 2, theirHook]);
    expect(repository.read('.mcp.json')).not.toMatch(/[^\r]\n/);
    expect(repository.read('.codex/config.toml')).toContain(THEIR_FILES['.codex/config.toml']);
    expect(repository.read('opencode.jsonc')).toMatch(/\/\/ Ours[\s\S]*\}, \/\/ the database\n +"agent-mail"/);
    expect(repository.read('.agents/skills/agent-mail-worker/SKILL.md')).toMatch(/^---\s+name: agent-mail-worker/);

    const wired = repository.snapshot();
    expect(await repository.ok(ALL)).not.toMatch(/created|updated/);
    expect(repository.snapshot()).toEqual(wired);
    await repository.ok(['setup', '--remove']);
    expect(repository.snapshot()).toEqual(before);
  });

  test('a file that does not parse is left alone and named, and the others are still written', async () => {
    const repository = newRepository(server.url);
    const broken = {
      '.claude/settings.local.json': '{\n  "hooks": {\n',
      '.codex/config.toml': 'model = \n',
      '.cursor/mcp.json': '{"mcpServers": []}',
      '.gemini/settings.json': Buffer.from('\uFEFF{}', 'utf16le'),
    };
    for (const [name, text] of Object.entries(broken)) repository.write(name, text);
    const before = repository.snapshot();
    const { code, stderr } = await repository.run(ALL);
    expect(code).toBe(1);
    expect(stderr).toContain('.claude/settings.local.json was left alone. It does not parse as JSON (line 3');
    for (const name of Object.keys(broken)) expect(stderr).toContain(`${name} was left alone`);
    expect(repository.snapshot()).toMatchObject(before);
    expect(existsSync(repository.path('opencode.json'))).toBe(true);
  });

  test('a file that cannot be written whole stays as it was', async () => {
    const repository = newRepository(server.url);
    const theirs = JSON.stringify({ note: 'x'.repeat(100_000) });
    repository.write('.mcp.json', theirs);
    const { cwd, env } = repository.optionsFor();
    // The limit on a file's size cuts a write short, as a disk does that fills up.
    const limited = ['-c', 'ulimit -f 50; exec "$@"', 'sh', process.execPath, BIN, ...CLAUDE];
    await expect(promisify(execFile)('sh', limited, { cwd, env: cleanEnv(env) })).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringContaining('.mcp.json was left alone'),
    });
    expect(repository.read('.mcp.json')).toBe(theirs);
  });

  test('--dry-run changes no file and creates no project', async () => {
    const repository = withTheirFiles();
    const before = repository.snapshot();
    expect(await repository.ok([...ALL, '--dry-run'])).toMatch(/would update +\.mcp\.json/);
    expect(repository.snapshot()).toEqual(before);
    await refusal(server.client.read_project({ project_key: repository.root }), 'project_not_found');
  });

  test("each host's entry runs the same adapter, which works with no PATH and no variables", async () => {
    const repository = newRepository(server.url);
    await repository.ok(ALL);
    const entry = (file, key, parse = parseJsonc) => parse(repository.read(file))[key]['agent-mail'];
    const { command, args } = entry('.mcp.json', 'mcpServers');
    expect(entry('.codex/config.toml', 'mcp_servers', parseToml)).toMatchObject({ command, args });
    expect(entry('.gemini/settings.json', 'mcpServers')).toMatchObject({ command, args });
    expect(entry('.amp/settings.json', 'amp.mcpServers')).toMatchObject({ command, args });
    expect(entry('.cursor/mcp.json', 'mcpServers').args).toEqual([...args, '--project', `\${workspaceFolder}`]);
    expect(entry('opencode.json', 'mcp').command).toEqual([command, ...args]);

    // The address that setup recorded stands in for AGENT_MAIL_URL.
    expect(JSON.parse(repository.read('.git/agent-mail/settings.json'))).toEqual({ url: server.url });
    const host = new Client({ name: 'host', version: '0' });
    await host.connect(new StdioClientTransport({ command, args, cwd: repository.root, env: { PATH: '' } }));
    onTestFinished(() => host.close());
    await host.callTool({ name: 'register_agent', arguments: { name: 'Ann' } });
    expect((await server.client.list_agents({ project_key: repository.root })).items).toMatchObject([{ name: 'Ann' }]);
  });

  test("a later run renews the program's path and keeps what the user has added", async () => {
    const repository = newRepository(server.url);
    const hosts = ['setup', '--host', 'claude,codex'];
    await repository.ok([...hosts, '--portable']);
    const change = (file, from, to) => repository.write(file, repository.read(file).replace(from, to));
    change('.mcp.json', '"brief"', '"full", "--tools", "worker"');
    change('.codex/config.toml', '"mcp", "--results", "brief"]', '"mcp", "--tools", "worker"] # fewer');
    change('.codex/hooks.json', /"agent-mail hook"/g, '"AGENT_NAME=lead agent-mail hook"');
    change('.claude/skills/agent-mail-worker/SKILL.md', '# ', '# Our ');
    const [theirHooks, theirSkill] = ['.codex/hooks.json', '.claude/skills/agent-mail-worker/SKILL.md'].map(
      repository.read,
    );

    await repository.ok(hosts);
    const args = (form) => [BIN, 'mcp', '--results', form, '--tools', 'worker'];
    expect(JSON.parse(repository.read('.mcp.json')).mcpServers['agent-mail'].args).toEqual(args('full'));
    expect(parseToml(repository.read('.codex/config.toml')).mcp_servers['agent-mail'].args).toEqual(args('brief'));
    expect(repository.read('.codex/config.toml')).toContain('] # fewer');
    const { PreToolUse } = JSON.parse(repository.read('.claude/settings.local.json')).hooks;
    expect(PreToolUse).toMatchObject([{ hooks: [{ command: expect.stringContaining(BIN) }] }]);
    expect(repository.read('.codex/hooks.json')).toBe(theirHooks);
    expect(repository.read('.claude/skills/agent-mail-worker/SKILL.md')).toBe(theirSkill);
  });

  test("a server entry of the user's own, a symlink and a file's mode all stay", async () => {
    const repository = newRepository(server.url);
    const theirs = '{"mcpServers":{"agent-mail":{"type":"http","url":"https://mail.example/mcp"}}}';
    repository.write('.mcp.json', theirs);
    repository.write('.claude/shared.json', '{"model":"x"}');
    chmodSync(repository.path('.claude/shared.json'), 0o600);
    symlinkSync('shared.json', repository.path('.claude/settings.local.json'));
    expect(await repository.ok(CLAUDE)).toContain('that setup did not write');
    expect(repository.read('.mcp.json')).toBe(theirs);
    expect(repository.read('.claude/shared.json')).toContain('PreToolUse');
    expect(lstatSync(repository.path('.claude/settings.local.json')).isSymbolicLink()).toBe(true);
    expect(statSync(repository.path('.claude/shared.json')).mode & 0o777).toBe(0o600);
  });

  test('removing one host keeps the guard and the skills that another needs', async () => {
    const repository = newRepository(server.url);
    await repository.ok(['setup', '--host', 'gemini']);
    const withGemini = repository.snapshot();
    await repository.ok(['setup', '--host', 'codex']);
    await repository.ok(['setup', '--host', 'codex', '--remove']);
    expect(repository.snapshot()).toEqual(withGemini);
  });

  test('--remove keeps a symlink and the file behind it, although nothing else is in there', async () => {
    const repository = newRepository(server.url);
    repository.write('dotfiles/mcp.json', '{}\n');
    repository.write('dotfiles/codex/config.toml', '');
    repository.write('.codex/other');
    symlinkSync('dotfiles/mcp.json', repository.path('.mcp.json'));
    symlinkSync('../dotfiles/codex/config.toml', repository.path('.codex/config.toml'));
    const before = repository.snapshot();
    await repository.ok(ALL);
    await repository.ok(['setup', '--remove']);
    expect(repository.snapshot()).toEqual(before);
  });

  test('a misspelt --project is refused, and makes neither a project nor a file', async () => {
    const repository = newRepository(server.url);
    const before = repository.snapshot();
    const result = await repository.run([...CLAUDE, '--project', 'misspelt']);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('no project "misspelt"') });
    await refusal(server.client.read_project({ project_key: 'misspelt' }), 'project_not_found');
    expect(repository.snapshot()).toEqual(before);
  });

  test('with the server away the files are written, but a named project is not reported as joined', async () => {
    const repository = newRepository(await deadAddress());
    expect(await repository.run(CLAUDE)).toMatchObject({ code: 0, stderr: expect.stringContaining('not joined') });
    expect(existsSync(repository.path('.mcp.json'))).toBe(true);
    expect((await repository.run([...CLAUDE, '--project', 'alpha'])).code).toBe(4);
  });
});

describe('doctor', () => {
  async function findings(repository, options) {
    const { code, stdout } = await repository.run(['doctor', '--json'], options);
    const faults = JSON.parse(stdout).checks.filter(({ status }) => status === 'failed' || status === 'warning');
    for (const { fix } of faults) expect(fix).toMatch(/agent-mail/);
    return { code, ...Object.fromEntries(faults.map(({ check, status }) => [check, status])) };
  }

  test('it finds what is missing before setup, nothing after, and then each thing that breaks', async () => {
    const repository = newRepository(server.url);
    expect(await findings(repository)).toEqual({ code: 1, project: 'failed', hooks: 'warning', guard: 'warning' });
    await repository.ok(ALL);
    expect(await findings(repository)).toEqual({ code: 0 });
    const away = { env: { AGENT_MAIL_URL: await deadAddress() } };
    expect(await findings(repository, away)).toEqual({ code: 4, server: 'failed' });

    repository.write('.claude/settings.local.json', '{}');
    repository.write('opencode.json', repository.read('opencode.json').replace(BIN, '/gone/agent-mail.js'));
    repository.write('.git/hooks/pre-commit', '#!/bin/sh\n');
    expect(await findings(repository, { as: 'Nobody' })).toEqual({
      code: 1,
      agent: 'warning',
      claude: 'failed',
      opencode: 'failed',
      guard: 'failed',
    });
  });
});
