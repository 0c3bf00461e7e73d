// Starts and stops everything that the benchmark runs against, all on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createDatabase } from '../test/support/databases.ts';
import { findPostgresPrograms, startCluster } from '../test/support/postgres-cluster.ts';
import { BIN, cleanEnv } from '../test/support/processes.ts';

export class Stage {
  #cleanUps = [];
  #cluster;

  async newDatabase() {
    if (!findPostgresPrograms()) throw new Error('The benchmark needs initdb and pg_ctl. Install postgresql.');
    if (!this.#cluster) {
      this.#cluster = await startCluster();
      this.#cleanUps.push(this.#cluster.stop);
    }
    return { databaseUrl: (await createDatabase(this.#cluster.url)).url };
  }

  newFolder() {
    const dataDir = mkdtempSync(join(tmpdir(), 'agent-mail-bench-'));
    this.#cleanUps.push(() => rmSync(dataDir, { recursive: true, force: true }));
    return { dataDir };
  }

  /** Runs a program that prints its URL once it listens. Its log is written, as by default, but to nowhere. */
  async start(...args) {
    const child = spawn(process.execPath, args, { env: cleanEnv(), stdio: ['ignore', 'pipe', 'ignore'] });
    const exited = once(child, 'exit');
    const stop = () => child.kill() && exited;
    this.#cleanUps.push(stop);
    const failed = exited.then(([code]) => Promise.reject(new Error(`${args.join(' ')} ended with ${code}`)));
    const [output] = await Promise.race([once(child.stdout, 'data'), failed]);
    const megabytes = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', child.pid], { encoding: 'utf8' })) / 1024;
    return { url: String(output).match(/http:\/\/[\d.:]+/)[0], megabytes, stop };
  }

  serve({ databaseUrl, dataDir }) {
    return this.start(
      BIN,
      'serve',
      '--port',
      '0',
      ...(databaseUrl ? ['--database-url', databaseUrl] : ['--data-dir', dataDir]),
    );
  }

  async clear() {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
    this.#cluster = undefined;
  }
}
