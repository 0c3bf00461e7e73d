import { AgentMailError, type ImportResult, quote } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import type { Database } from '../../db/database.ts';
import type { Session } from '../../db/session.ts';
import { integers, texts } from '../../db/sql.ts';
import { DELETED_PROJECTS } from '../../events/queries.ts';
import { LOCK_NAMES } from '../../projects/ensure.ts';
import { projectNames, projects } from '../../projects/tables.ts';
import { PARTS, sequenceOf } from './contents.ts';
import { faultAt, refuseImport } from './lines.ts';
import { readExport } from './read.ts';
import { recount } from './recount.ts';
import { RowLoader } from './row-loader.ts';

type Source = () => AsyncIterable<Uint8Array>;

/** What a first reading of the whole file finds, before the database is touched. */
interface Survey extends ImportResult {
  projectIds: number[];
  names: string[];
  lastIds: Record<string, number>;
  formatVersion: number;
}

async function survey(source: Source): Promise<Survey> {
  const found: Omit<Survey, 'projectIds' | 'formatVersion'> = { projects: [], rows: {}, names: [], lastIds: {} };
  const projectIds = new Set<number>();
  const noteId = (table: string, id: number) => {
    found.lastIds[table] = Math.max(found.lastIds[table] ?? 0, id);
  };
  const header = await readExport(source(), ({ line, part, row }) => {
    found.rows[part.name] = (found.rows[part.name] ?? 0) + 1;
    if (part.identity) {
      const id = row[part.identity];
      if (typeof id !== 'number' || !Number.isSafeInteger(id)) throw faultAt(line, 'has no id. Export again.');
      noteId(part.name, id);
      if (part.identity === 'project_id') projectIds.add(id);
    }
    if ('project_id' in row && !projectIds.has(row.project_id as number))
      throw faultAt(line, 'is of a project that the file does not hold. Export again.');
    if (part.table === projects) found.projects.push(String(row.slug));
    if (part.table === projectNames) found.names.push(String(row.name));
  });
  for (const [table, id] of Object.entries(header.last_ids)) noteId(table, id);
  return { ...found, projectIds: [...projectIds], formatVersion: header.version };
}

async function refuseKnownProjects(tx: Session, { projectIds, names }: Survey): Promise<void> {
  // The lock under which projects get their names, so that none comes between this check and the commit.
  await tx.query(LOCK_NAMES);
  const [known] = await tx.query<{ id: number; slug: string; named: boolean; deleted: boolean }>(sql`
    select id, slug, named, id in (${DELETED_PROJECTS}) as deleted from ${projects} p,
      lateral (select exists(select from ${projectNames} where project_id = p.id and name = any(${texts(names)})) as named) n
    where named or id = any(${integers(projectIds)}) order by named desc, id limit 1`);
  if (!known) return;
  if (known.deleted) {
    throw new AgentMailError(
      'unavailable',
      `The rows of the deleted project ${quote(known.slug)} are still being removed, and the file needs its id. Try again shortly.`,
    );
  }
  const clash = known.named
    ? `The project ${quote(known.slug)} is on this server already, and an import never merges.`
    : `This server's project ${quote(known.slug)} has the id ${known.id}, which the file needs for another.`;
  const remedy =
    projectIds.length === 1
      ? 'Import into an empty server, or delete that project first.'
      : "Import into an empty server. To restore one of the file's projects here, export it from there with --project.";
  throw refuseImport(`${clash} ${remedy}`, { project: known.slug });
}

/** Comes before the rows, so that the server's other projects cannot take one of the file's ids meanwhile. */
async function reserveIds(tx: Session, { lastIds }: Survey): Promise<void> {
  for (const part of PARTS.filter(({ identity }) => identity)) {
    const last = lastIds[part.name] ?? 0;
    await tx.query(sql`
      select setval(s, ${last}::bigint) from (select ${sequenceOf(part)} as s) sequence
      where ${last}::bigint > coalesce(pg_sequence_last_value(s), 0)`);
  }
}

/** Restores an export in one transaction. `source` gives the file from its start, each time that it is called. */
export async function importExport(db: Database, source: Source, signal: AbortSignal): Promise<ImportResult> {
  const found = await survey(source);
  const checkCaller = () => {
    if (signal.aborted) throw new AgentMailError('unavailable', 'The import was undone when its caller left.');
  };
  await db.transaction(async (tx) => {
    await refuseKnownProjects(tx, found);
    await reserveIds(tx, found);
    const loader = new RowLoader(tx);
    await readExport(source(), (entry) => {
      checkCaller();
      return loader.add(entry);
    });
    await loader.flush();
    // Without statistics the first queries, the recount among them, would be planned for empty tables.
    for (const { table } of PARTS) await tx.query(sql`analyze (skip_locked) ${table}`);
    await recount(tx, found.projectIds);
    // Format 1 has neither quotes nor attempts. The migrations that added them left their functions behind for this.
    if (found.formatVersion === 1) {
      const ids = integers(found.projectIds);
      await tx.query(sql`select agent_mail.fill_in_quotes(${ids}), agent_mail.fill_in_attempts(${ids})`);
    }
    checkCaller();
  }, 'long');
  return { projects: found.projects, rows: found.rows };
}
