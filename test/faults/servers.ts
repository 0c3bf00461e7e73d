import { createClient } from '@agent-mail/client';
import { onTestFinished } from 'vitest';
import { freePort } from '../support/postgres-cluster.ts';
import { launch } from '../support/processes.ts';
import { flagsFor } from '../support/server.ts';

// No agent may go stale, since that event could come while the final state is being read.
const SETTINGS = ['--log-level', 'warn', '--stale-seconds', '86400'];

/** A real server that keeps its address across kills. `deaths` lists the exits that nobody asked for. */
export async function restartableServer(storage, launchOptions) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = {
    url,
    client: createClient({ url, retrySeconds: 0 }),
    deaths: [],
    launch() {
      const running = launch(['serve', '--port', `${port}`, ...SETTINGS, ...flagsFor(storage)], launchOptions);
      running.exited.then(({ code, signal, stderr }) => {
        if (server.process === running) server.deaths.push(`exit ${code ?? signal}: ${stderr.slice(-2000)}`);
      });
      server.process = running;
      return running;
    },
    start: () => server.launch().printed(/is running/),
    kill(signal = 'SIGKILL') {
      const running = server.process;
      server.process = undefined;
      return running?.stop(signal);
    },
  };
  onTestFinished(() => server.kill());
  return server;
}
