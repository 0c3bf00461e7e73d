#!/usr/bin/env node
// A provider that does the steps on the last `STEPS` line of its prompt, as a worker would through the REST API.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';

const { AGENT_NAME: name, AGENT_MAIL_URL: url, AGENT_MAIL_PROJECT: project } = process.env;

async function post(path, body) {
  const response = await fetch(`${url}/v1/projects/${encodeURIComponent(project)}/${path}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${process.env.AGENT_MAIL_TOKEN}` },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
}

/** Reserves and asks through the stdio adapter, as the runner wires it, going only by what the results say. */
async function askThroughTools(bin, path, question) {
  const { Client } = await import('@modelcontextprotocol/client');
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const client = new Client({ name: 'scripted', version: '0' });
  const args = [bin, 'mcp', '--tools', 'worker', '--results', 'brief'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: process.env }));
  const call = async (tool, input) => (await client.callTool({ name: tool, arguments: input })).structuredContent;
  const { granted } = await call('file_reservation_paths', { paths: [path] });
  if (granted.length > 0) process.stdout.write(`Asked ${(await call('ask_question', question)).question_id}.`);
  await client.close();
}

const actions = {
  askThroughTools,
  say: (text) => process.stdout.write(text),
  sayEnv: (names) => process.stdout.write(JSON.stringify(names.map((variable) => process.env[variable] ?? null))),
  write: (path, text) => writeFileSync(path, text),
  ask: (question, to) => post('questions', { sender_name: name, question, to }),
  report: (status) => post(`agents/${name}/status`, status),
  reserve: (path) => post('reservations', { agent_name: name, paths: [path.replace('$PWD', process.cwd())] }),
  async waitFor(path) {
    while (!existsSync(path)) await pause(20);
  },
  /** Never ends by itself, ignores SIGTERM, and has a child in its group and another in a group of its own. */
  hang(path) {
    process.on('SIGTERM', () => undefined);
    const children = [false, true].map((detached) => spawn('sleep', ['600'], { detached }).pid);
    writeFileSync(`${path}.draft`, JSON.stringify({ keeper: process.ppid, own: [process.pid, ...children] }));
    renameSync(`${path}.draft`, path);
    return pause(600_000);
  },
  leaveChild(path) {
    const child = spawn('sleep', ['600'], { stdio: 'inherit' });
    child.unref();
    writeFileSync(path, JSON.stringify({ own: [child.pid] }));
  },
  exit(code, complaint) {
    console.error(complaint);
    process.exit(code);
  },
  die: () => process.kill(process.pid, 'SIGKILL'),
};

const line = readFileSync(0, 'utf8')
  .match(/STEPS .*/g)
  ?.at(-1);
for (const [action, ...args] of JSON.parse(line?.slice(6) ?? '[["say", "Done."]]')) await actions[action](...args);
