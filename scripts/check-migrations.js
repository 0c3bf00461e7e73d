// Fails when the tables in the source differ from what the migrations in drizzle/ build.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';

// drizzle-kit takes only a relative folder.
const copy = mkdtempSync(join('node_modules', '.migrations-'));
cpSync('drizzle', copy, { recursive: true });
const { stdout, stderr } = spawnSync(process.execPath, ['node_modules/drizzle-kit/bin.cjs', 'generate'], {
  env: { ...process.env, DRIZZLE_OUT: copy },
  encoding: 'utf8',
  timeout: 120_000,
});
rmSync(copy, { recursive: true });

// It exits with 0 after some failures too, so only its word counts.
if (stdout.includes('No schema changes')) console.log('The schema and the migrations agree.');
else {
  console.error(
    `${stdout}${stderr}\nThe schema and the migrations differ. Run: npm run db:generate -- --name what_changed`,
  );
  process.exitCode = 1;
}
