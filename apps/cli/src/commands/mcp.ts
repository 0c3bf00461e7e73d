import { isBriefForm, parseToolSet, serveOverStdio } from '@agent-mail/mcp';
import manifest from '../../../../package.json' with { type: 'json' };
import { restartOrAdvise } from '../background/ask-restart.ts';
import { clientFor } from '../connection.ts';
import { variable } from '../environment.ts';
import { ownProject, resolvingClient } from '../project/resolving-client.ts';
import { timings } from '../timings.ts';
import { missingHooksWarning } from './missing-hooks.ts';
import { addressFor } from './session.ts';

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
    }, timings.hostCheckMs).unref();
    function finish() {
      clearInterval(watch);
      done();
    }
    process.stdin.once('end', finish).once('close', finish);
    process.stdout.once('error', finish);
  });
}

/** Serves MCP on stdin and stdout until the host is gone. It needs the server only when a tool is called. */
export async function runMcp({
  tools,
  results,
  project,
}: {
  tools?: string;
  results?: string;
  project?: string;
}): Promise<void> {
  const own = ownProject(project);
  const address = await addressFor(own);
  const client = clientFor(address, {
    retrySeconds: timings.adapterRetrySeconds,
    onUnreachable: restartOrAdvise(address.url),
  });
  const connection = serveOverStdio({
    version: manifest.version,
    toolSet: parseToolSet(tools),
    isBrief: isBriefForm(results),
    client: resolvingClient(client, address.url, project),
    defaults: { project: own, agent: variable('AGENT_NAME') },
    warningFor: missingHooksWarning(process.cwd()),
  });
  await hostGone();
  await connection.close();
  process.stdin.destroy();
}
