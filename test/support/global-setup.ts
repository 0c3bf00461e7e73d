import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createDatabase } from './databases.ts';
import { findPostgres } from './find-postgres.ts';
import { findPgBouncer } from './pgbouncer.ts';
import { findPostgresPrograms } from './postgres-cluster.ts';
import { launchServer } from './processes.ts';
import { canMount } from './small-disk.ts';

const WITHOUT = {
  postgres: `No Postgres was found, so every test of it is SKIPPED, races included.
Set TEST_DATABASE_URL, start a Docker engine, or install postgresql.`,
  initdb: 'No initdb was found, so the tests that crash and restart Postgres are SKIPPED. Install postgresql.',
  pgbouncer: 'No pgbouncer was found, so the tests through a pooler are SKIPPED. Install pgbouncer.',
  tmpfs:
    'No tmpfs can be mounted, so the full-disk tests are SKIPPED. They need Linux, where `unshare -Urm` is allowed.',
};

async function migrateWith(flags) {
  await (await launchServer(flags)).stop();
}

/** A migrated data folder to copy. Creating one takes seconds, so it is kept until the migrations or PGlite change. */
async function embeddedTemplate() {
  const sources = readdirSync('drizzle')
    .filter((name) => name.endsWith('.sql'))
    .map((name) => join('drizzle', name));
  const hash = createHash('sha256');
  for (const file of [...sources, 'drizzle/meta/_journal.json', 'node_modules/@electric-sql/pglite/package.json'])
    hash.update(readFileSync(file));
  const template = resolve('node_modules/.cache', `agent-mail-${hash.digest('hex').slice(0, 16)}`);
  if (!existsSync(template)) {
    mkdirSync('node_modules/.cache', { recursive: true });
    const unfinished = mkdtempSync(`${template}-`);
    await migrateWith(['--data-dir', unfinished]);
    if (!existsSync(template)) renameSync(unfinished, template);
  }
  return template;
}

export default async function setup({ provide }) {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
  const [postgres, dataDir] = await Promise.all([findPostgres(), embeddedTemplate()]);
  const found = { postgres, initdb: findPostgresPrograms(), pgbouncer: findPgBouncer(), tmpfs: canMount() };
  const missing = Object.keys(found).filter((name) => !found[name]);
  const warning = missing.map((name) => WITHOUT[name]).join('\n');
  // A program can be installed; the right to mount cannot.
  if (process.env.CI === 'true' && missing.some((name) => name !== 'tmpfs')) {
    await postgres?.stop();
    throw new Error(warning);
  }
  const template = postgres && (await createDatabase(postgres.url));
  if (template) await migrateWith(['--database-url', template.url]);
  const scratch = mkdtempSync(join(tmpdir(), 'agent-mail-test-'));

  provide('postgres', template && { adminUrl: postgres.url, template: template.name });
  provide('embeddedTemplate', dataDir);
  provide('missing', missing);
  provide('scratch', scratch);
  return async () => {
    await template?.drop();
    await postgres?.stop();
    rmSync(scratch, { recursive: true, force: true });
    if (warning) console.warn(`\n${'!'.repeat(80)}\n${warning}\n${'!'.repeat(80)}`);
  };
}
