import { resolve } from 'node:path';
import { createClient } from '@agent-mail/client';
import { parseToolSet, serveOverStdio } from '@agent-mail/mcp';
import manifest from '../../../../package.json' with { type: 'json' };

const HOST_CHECK_MS = 500;

/** A host passes `${NAME}` on as it stands when the variable in its settings is not set. */
function setting(name: string): string | undefined {
  const value = process.env[name];
  return value && !/^\$\{.*\}$/.test(value) ? value : undefined;
}

function projectKey(given = setting('AGENT_MAIL_PROJECT')): string {
  if (!given) return process.cwd();
  return /^\.\.?([\\/]|$)/.test(given) ? resolve(given) : given;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** A dead host's other children may still hold the pipe open, so the end of stdin is not the only sign. */
function hostGone(): Promise<void> {
  const host = process.ppid;
  return new Promise((done) => {
    const watch = setInterval(() => {
      if (process.ppid !== host || !isRunning(host)) finish();
    }, HOST_CHECK_MS).unref();
    function finish() {
      clearInterval(watch);
      done();
    }
    process.stdin.once('end', finish).once('close', finish);
    process.stdout.once('error', finish);
  });
}

/** Serves MCP on stdin and stdout until the host is gone. It needs the server only when a tool is called. */
export async function runMcp({ tools, project }: { tools?: string; project?: string }): Promise<void> {
  const connection = serveOverStdio({
    version: manifest.version,
    toolSet: parseToolSet(tools),
    client: createClient({ url: setting('AGENT_MAIL_URL'), token: setting('AGENT_MAIL_TOKEN') }),
    defaults: { project: projectKey(project), agent: setting('AGENT_NAME') },
  });
  await hostGone();
  await connection.close();
  process.stdin.destroy();
}
