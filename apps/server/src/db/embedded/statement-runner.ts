import { messages, type PGlite, parse, protocol } from '@electric-sql/pglite';
import { COLUMN_PARSERS, databaseAway, PASSING_FAILURE, type Rows, type Statement } from '../engine.ts';

const { serialize } = protocol;

function asText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (!Array.isArray(value)) return String(value);
  return `{${value.map((item) => `"${String(item).replace(/["\\]/g, '\\$&')}"`).join(',')}}`;
}

/**
 * Runs statements on PGlite's one connection. Its own `query` parses and plans on every call, which costs more than
 * most of our statements do, so this speaks the wire protocol and keeps them prepared.
 */
export class StatementRunner {
  readonly #pg: PGlite;
  readonly #prepared = new Map<string, string>();
  #lastName = 0;

  constructor(pg: PGlite) {
    this.#pg = pg;
  }

  async run(statements: Statement[], prepare: boolean): Promise<Rows[]> {
    const parsing = new Map<string, string>();
    const request = statements.flatMap(({ sql, params }) => {
      const known = prepare ? (this.#prepared.get(sql) ?? parsing.get(sql)) : undefined;
      const name = known ?? (prepare ? `s${++this.#lastName}` : '');
      if (prepare && !known) parsing.set(sql, name);
      return [
        ...(known ? [] : [serialize.parse({ name, text: sql })]),
        serialize.bind({ statement: name, values: params.map(asText) }),
        serialize.describe({ type: 'P' }),
        serialize.execute(),
      ];
    });
    const answer = await this.#pg
      .execProtocolStream(Buffer.concat([...request, serialize.sync()]), { syncToFs: false, throwOnError: false })
      .catch((error) => {
        throw databaseAway(error);
      });

    const parsed = answer.filter(({ name }) => name === 'parseComplete').length;
    for (const [sql, name] of [...parsing].slice(0, parsed)) this.#prepared.set(sql, name);

    const error = answer.find((message) => message instanceof messages.DatabaseError);
    if (error) throw PASSING_FAILURE.test(error.code ?? '') ? databaseAway(error) : error;
    // PGlite swallows a crash of its Postgres, which would otherwise pass for an empty result.
    if (answer.filter(({ name }) => name === 'commandComplete').length !== statements.length) {
      throw databaseAway(new Error('The embedded database stopped in the middle of a statement.'));
    }
    return parse.parseResults(answer, this.#pg.parsers, { parsers: COLUMN_PARSERS }).map(({ rows }) => rows as Rows);
  }
}
