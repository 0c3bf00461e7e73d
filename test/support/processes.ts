import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';

export const BIN = resolve('bin/agent-mail.js');

/** The environment, less whatever would point a command at the developer's own server, project or agent. */
export function cleanEnv(extra = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^AGENT_(MAIL_|NAME$)/.test(name));
  return { ...Object.fromEntries(inherited), ...extra };
}

/** Starts the real `agent-mail` command. `exited` gives its exit and all that it printed. */
export function launch(args, { env, cwd, input, nodeFlags = [] } = {}) {
  const child = spawn(process.execPath, [...nodeFlags, BIN, ...args], { env: cleanEnv(env), cwd });
  if (input !== undefined) child.stdin.end(input);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const exited = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));

  /** Resolves with the match once the stream has printed it, and rejects if the command ends first. */
  function printed(pattern, name = 'stdout') {
    return new Promise((resolve, reject) => {
      const look = () => pattern.test(output[name]) && resolve(output[name].match(pattern));
      child[name].on('data', look);
      look();
      exited.then(({ code }) =>
        reject(new Error(`agent-mail ended with ${code} before printing ${pattern}:\n${output.stderr}`)),
      );
    });
  }

  function stop(signal = 'SIGTERM') {
    child.kill(signal);
    return exited;
  }

  return { child, output, exited, printed, stop };
}

/** Runs a command to its end. */
export const run = (args, options) => launch(args, { input: '', ...options }).exited;

/** Starts `agent-mail serve` on a free port, unless the flags name one, and waits until it answers. */
export async function launchServer(flags, options) {
  const server = launch(['serve', '--port', '0', ...flags], options);
  const [, url] = await server.printed(/MCP +(http\S+)\/mcp/);
  return { ...server, url };
}
