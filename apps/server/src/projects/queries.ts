import type { Project } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import type { Session } from '../db/session.ts';
import { texts } from '../db/sql.ts';
import { nameOf } from './keys.ts';
import { projectNames, projects } from './tables.ts';

/** The project that each of the cleaned keys names, for those that name one. */
export async function findProjects(session: Session, keys: string[]): Promise<Map<string, Project>> {
  const rows = await session.query<Project & { name: string }>(sql`
    select n.name, p.* from ${projectNames} n join ${projects} p on p.id = n.project_id
    where n.name = any(${texts(keys.map(nameOf))})`);
  const byName = new Map(rows.map(({ name, ...project }) => [name, project]));
  return new Map(
    keys.flatMap((key) => {
      const project = byName.get(nameOf(key));
      return project ? [[key, project]] : [];
    }),
  );
}

export async function loadProject(session: Session, id: number): Promise<Project | undefined> {
  const [project] = await session.query<Project>(sql`select * from ${projects} where id = ${id}`);
  return project;
}

export function selectProjects(session: Session, afterId: number, limit: number): Promise<Project[]> {
  return session.query(sql`select * from ${projects} where id > ${afterId}::bigint order by id limit ${limit}`);
}
