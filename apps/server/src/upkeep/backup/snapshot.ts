import { randomBytes } from 'node:crypto';
import { AgentMailError, type Instant } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import { getTableConfig } from 'drizzle-orm/pg-core';
import { selectNow } from '../../db/clock.ts';
import type { Database } from '../../db/database.ts';
import { one, type Session } from '../../db/session.ts';
import { DELETED_PROJECTS } from '../../events/queries.ts';
import { loadProject } from '../../projects/queries.ts';
import { columnList, PARTS, type Part, sequenceOf } from './contents.ts';
import type { Row } from './format.ts';

/** The data as it was at one moment. */
export interface Snapshot {
  taken_ts: Instant;
  last_ids: Record<string, number>;
  /** The table's next rows, and none at its end. */
  nextPage(part: Part): Promise<Row[]>;
}

/** By primary key, with text in byte order, so that every engine and locale writes the same file. */
function orderOf({ table }: Part): SQL {
  const { columns, primaryKeys } = getTableConfig(table);
  const isText = (name: string) => columns.some((column) => column.name === name && column.getSQLType() === 'text');
  const key = primaryKeys[0]?.columns ?? columns.filter(({ primary }) => primary);
  const terms = key.map(({ name }) => `t."${name}"${isText(name) ? ' collate "C"' : ''}`);
  return sql.raw(terms.join(', '));
}

function selectRows(part: Part, projectId: number | undefined): SQL {
  const further = Object.entries(part.derived?.from ?? {}).map(([name, value]) => sql`, ${value} as ${sql.raw(name)}`);
  return sql`
    select ${columnList(part.columns)}${sql.join(further)} from ${part.table} t
    where ${projectId === undefined ? sql`not ${part.isOf(DELETED_PROJECTS)}` : part.isOf(projectId)} order by ${orderOf(part)}`;
}

/** Runs `work` on a snapshot of every project, or of one, while writers go on. */
export async function withSnapshot(
  db: Database,
  projectId: number | undefined,
  work: (snapshot: Snapshot) => Promise<void>,
): Promise<void> {
  const prefix = `export_${randomBytes(8).toString('hex')}`;
  const cursorOf = ({ name }: Part) => sql.raw(`${prefix}_${name}`);
  const pagesFrom = (session: Session) => (part: Part) =>
    session.query<Row>(sql`fetch ${sql.raw(String(part.pageRows))} from ${cursorOf(part)}`);

  async function open(tx: Session, lifetime: 'with hold' | 'without hold') {
    await tx.query(sql`set transaction isolation level repeatable read, read only`);
    const now = await selectNow(tx);
    if (projectId !== undefined && !(await loadProject(tx, projectId)))
      throw new AgentMailError(
        'project_not_found',
        'The project has just been deleted, so there is nothing to export.',
      );
    const last_ids: Snapshot['last_ids'] = {};
    for (const part of PARTS) {
      await tx.query(
        sql`declare ${cursorOf(part)} no scroll cursor ${sql.raw(lifetime)} for ${selectRows(part, projectId)}`,
      );
      if (!part.identity) continue;
      const last = tx.query<{ id: number }>(sql`select coalesce(pg_sequence_last_value(${sequenceOf(part)}), 0) as id`);
      last_ids[part.name] = (await one(last)).id;
    }
    return { taken_ts: now, last_ids };
  }

  if (db.engine.name === 'postgres') {
    return db.transaction(async (tx) => work({ ...(await open(tx, 'without hold')), nextPage: pagesFrom(tx) }), 'long');
  }

  // A transaction would keep the embedded engine's one connection throughout. Held cursors copy their rows aside at
  // the commit, which is far quicker, and other calls then run between the pages.
  const moment = await db.transaction((tx) => open(tx, 'with hold'), 'long');
  const inTurns: Session = { query: (statement) => db.transaction((tx) => tx.query(statement), 'long') };
  try {
    await work({ ...moment, nextPage: pagesFrom(inTurns) });
  } finally {
    await Promise.all(PARTS.map((part) => inTurns.query(sql`close ${cursorOf(part)}`)));
  }
}
