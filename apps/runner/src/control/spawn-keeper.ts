import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Worker } from '../state/worker.ts';
import type { Runner } from './runner.ts';

export const KEEPER_COMMAND = 'runner-keeper';

/** Starts the worker's keeper in a session of its own. It inherits `lock`, and holds it once the caller lets go. */
export async function spawnKeeper({ self, stateDir, token }: Runner, worker: Worker, lock: number): Promise<void> {
  const log = openSync(worker.file('keeper.log'), 'a');
  try {
    const keeper = spawn(self.command, [...self.args, KEEPER_COMMAND, stateDir, worker.id], {
      cwd: worker.folder,
      env: { ...process.env, AGENT_MAIL_TOKEN: token },
      detached: true,
      stdio: ['ignore', log, log, lock],
    });
    keeper.unref();
    await once(keeper, 'spawn');
  } finally {
    closeSync(log);
  }
}
