import type { Engine } from '../engine.ts';

/** Autovacuum's own default thresholds: a tenth of the rows changed, or a fifth dead or new. */
const TABLES_DUE = `
  select format('%I.%I', schemaname, relname) as name,
    greatest(n_dead_tup, n_ins_since_vacuum) > 500 + n_live_tup / 5 as vacuum
  from pg_stat_user_tables
  where n_mod_since_analyze > 500 + n_live_tup / 10 or greatest(n_dead_tup, n_ins_since_vacuum) > 500 + n_live_tup / 5`;

/** What autovacuum and the checkpointer would do, if PGlite had background workers. */
export async function maintain(engine: Engine): Promise<void> {
  const run = (sql: string) => engine.query({ sql, params: [] });
  await run('select pg_stat_force_next_flush()');
  for (const { name, vacuum } of await run(TABLES_DUE)) await run(`${vacuum ? 'vacuum analyze' : 'analyze'} ${name}`);
  const [log] = await run(
    'select pg_current_wal_insert_lsn() - redo_lsn > 1000000 as grown from pg_control_checkpoint()',
  );
  if (log?.grown) await run('checkpoint');
}
