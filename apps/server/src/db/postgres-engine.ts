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

function translate(error: unknown): never {
  const blamesStatement = error instanceof postgres.PostgresError && !PASSING_FAILURE.test(error.code);
  throw blamesStatement ? error : databaseAway(error);
}

function pending(sql: Pick<postgres.Sql, 'unsafe'>, { sql: text, params }: Statement, prepare: boolean) {
  return sql.unsafe<Rows>(text, params as postgres.ParameterOrJSON<never>[], { prepare, simple: false });
}

async function reserve(pool: postgres.Sql, prepare: boolean): Promise<Connection> {
  const reserved = await pool.reserve().catch(translate);
  return {
    run: (statements) =>
      reserved.batch(statements.map((statement) => pending(reserved, statement, prepare))).catch(translate),
    release: () => reserved.release(),
  };
}

function createPool(url: string, options: postgres.Options<Record<string, postgres.PostgresType>>): postgres.Sql {
  try {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new Error('it does not start with postgres://');
    return postgres(url, { ...COMMON_OPTIONS, ...options });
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
  const brisk = createPool(url, { query_timeout: 10, queue_timeout: 5 });
  const patient = createPool(url, { max: 4, idle_timeout: 1 });
  const { host, port, database, prepare } = brisk.options;
  const location = `postgres://${host[0]}:${port[0]}/${database}`;
  // `?prepare=false` marks a pooler in transaction mode, which cannot carry LISTEN either.
  const peers = prepare ? new PostgresPeers(brisk, () => createPool(url, {})) : undefined;

  async function close() {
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
    query: (statement) => pending(brisk, statement, prepare).catch(translate),
    connect: (pace) => (pace === 'brisk' ? reserve(brisk, prepare) : reserve(patient, false)),
    close,
  };
}
