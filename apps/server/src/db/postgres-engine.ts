import { AgentMailError } from '@agent-mail/protocol';
import postgres from 'postgres';
import { reasonOf, StartupError } from '../startup-error.ts';
import {
  COLUMN_PARSERS,
  type Connection,
  databaseAway,
  type Engine,
  PASSING_FAILURE,
  type Rows,
  type Statement,
} from './engine.ts';
import { PostgresPeers } from './postgres-peers.ts';

const OLDEST_VERSION = 150000;

const COMMON_OPTIONS = {
  connect_timeout: 5,
  cancel_timeout: 2,
  // Short, so that a server is back within a second of its database.
  backoff: (retries: number) => Math.min(0.05 * retries, 0.5),
  fetch_types: false,
  onnotice: () => {},
  connection: { application_name: 'agent-mail', TimeZone: 'UTC', DateStyle: 'ISO' },
  types: Object.fromEntries(
    Object.entries(COLUMN_PARSERS).map(([oid, parse]) => [
      `oid${oid}`,
      { to: Number(oid), from: [Number(oid)], parse, serialize: String },
    ]),
  ),
};

/** A prepared statement is missing, or is there already: the session is not ours alone. */
const SESSION_SHARED = /^(26000|42P05)$/;

function translate(error: unknown): never {
  if (!(error instanceof postgres.PostgresError)) throw databaseAway(error);
  if (SESSION_SHARED.test(error.code)) {
    const detail =
      "The database seems to be behind a pooler in transaction mode. Add ?prepare=false to the server's database URL.";
    throw new AgentMailError('unavailable', detail, {}, { cause: error });
  }
  // FATAL ends the connection, whatever its code.
  throw PASSING_FAILURE.test(error.code) || error.severity === 'FATAL' ? databaseAway(error) : error;
}

function pending(sql: Pick<postgres.Sql, 'unsafe'>, { sql: text, params }: Statement, prepare: boolean) {
  return sql.unsafe<Rows>(text, params as postgres.ParameterOrJSON<never>[], { prepare, simple: false });
}

async function reserve(pool: postgres.Sql, prepare: boolean, fail: (error: unknown) => never): Promise<Connection> {
  const reserved = await pool.reserve().catch(fail);
  return {
    run: (statements) =>
      reserved.batch(statements.map((statement) => pending(reserved, statement, prepare))).catch(fail),
    release: () => reserved.release(),
  };
}

/** Postgres answered neither a query nor the request to cancel it. */
function isSilence(error: unknown): boolean {
  return error instanceof Error && (error.cause as { code?: string } | undefined)?.code === 'CANCEL_UNANSWERED';
}

const LOCK_TIMEOUT = '55P03';

/**
 * A server that is cut off in the middle of a batch leaves its backend "active", waiting for the rest. No timeout of
 * Postgres's covers that, so it would keep its project's lock until TCP gave up. Whoever times out on a lock ends it.
 */
function endStalledTransactions(pool: postgres.Sql): Promise<unknown> {
  return pool`
    select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and usename = current_user and application_name = 'agent-mail'
      and backend_xid is not null and state = 'active' and wait_event = 'ClientRead'
      and state_change < now() - interval '5 seconds'`;
}

function createPool(url: string, options: postgres.Options<Record<string, postgres.PostgresType>>): postgres.Sql {
  try {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new Error('it does not start with postgres://');
    const pooled = !postgres(url).options.prepare;
    // PgBouncer takes its connection back at the end of one query, and loses the answer to one sent behind it.
    return postgres(url, { ...COMMON_OPTIONS, ...(pooled && { max_pipeline: 1 }), ...options });
  } catch (error) {
    throw new StartupError(
      `The database URL is unusable (${reasonOf(error)}). Write it like postgres://user:password@host:5432/name.`,
    );
  }
}

async function checkServer(pool: postgres.Sql, location: string): Promise<void> {
  const [server] = await pool`
    select current_setting('server_version_num')::int as version, current_setting('server_encoding') as encoding
  `.catch((error) => {
    throw new StartupError(
      `Cannot connect to ${location} (${reasonOf(error)}). Start Postgres, or correct --database-url.`,
    );
  });
  if (server?.version < OLDEST_VERSION) throw new StartupError(`${location} is older than Postgres 15. Upgrade it.`);
  if (server?.encoding !== 'UTF8') {
    throw new StartupError(`${location} has the encoding ${server?.encoding}. Create a database with ENCODING 'UTF8'.`);
  }
}

export async function openPostgres(url: string): Promise<Engine> {
  const createBrisk = () => createPool(url, { query_timeout: 10, queue_timeout: 5 });
  let brisk = createBrisk();
  let closed = false;
  const patient = createPool(url, { max: 4, idle_timeout: 1 });
  const { host, port, database, prepare } = brisk.options;
  const location = `postgres://${host[0]}:${port[0]}/${database}`;
  // `?prepare=false` marks a pooler in transaction mode, which cannot carry LISTEN either.
  const peers = prepare
    ? new PostgresPeers(
        () => brisk,
        () => createPool(url, {}),
      )
    : undefined;

  /** Links go silent together, and finding each one out would cost another call its whole timeout. */
  const failureOn = (pool: postgres.Sql) => (error: unknown) => {
    if (isSilence(error) && pool === brisk && !closed) {
      brisk = createBrisk();
      void pool.end({ timeout: 0 });
    }
    if (error instanceof postgres.PostgresError && error.code === LOCK_TIMEOUT && !closed) {
      endStalledTransactions(brisk).catch(() => {});
    }
    return translate(error);
  };

  async function close() {
    closed = true;
    await Promise.all([peers?.close(), brisk.end({ timeout: 2 }), patient.end({ timeout: 2 })]);
  }

  await checkServer(brisk, location).catch(async (error) => {
    await close();
    throw error;
  });

  return {
    name: 'postgres',
    location,
    peers,
    query: (statement) => pending(brisk, statement, prepare).catch(failureOn(brisk)),
    connect: (pace) =>
      pace === 'brisk' ? reserve(brisk, prepare, failureOn(brisk)) : reserve(patient, false, translate),
    close,
  };
}
