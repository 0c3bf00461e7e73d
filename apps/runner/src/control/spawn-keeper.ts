import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Worker } from '../state/worker.ts';
import type { Runner } from './runner.ts';

/** Starts its arguments and exits. A host may end all of a server's descendants, and the keeper is then not one. */
const GO_BETWEEN = `require('node:child_process')
  .spawn(process.argv[1], process.argv.slice(2), { detached: true, stdio: ['ignore', 1, 2, 3] }).unref()`;

/** Starts the worker's keeper in a session of its own. It inherits `lock`, and holds it once the caller lets go. */
export async function spawnKeeper({ self, stateDir, token }: Runner, worker: Worker, lock: number): Promise<void> {
  const logFile = worker.file('keeper.log');
  const log = openSync(logFile, 'a');
  try {
    const keeper = [self.command, ...self.args, 'runner-keeper', stateDir, worker.id];
    const goBetween = spawn(process.execPath, ['--input-type=commonjs', '--eval', GO_BETWEEN, ...keeper], {
      cwd: worker.folder,
      // A runner may itself be a worker's tool, and that worker's mark must not pass to this one's keeper.
      env: { ...process.env, AGENT_MAIL_TOKEN: token, AGENT_MAIL_TURNS_DIR: undefined },
      detached: true,
      stdio: ['ignore', log, log, lock],
    });
    const [code] = await once(goBetween, 'exit');
    if (code !== 0) throw new Error(`the process of ${worker.id} could not be started; see ${logFile}`);
  } finally {
    closeSync(log);
  }
}
