import type { Handler, OpenHandler } from '../call.ts';
import { toPage } from '../db/session.ts';
import { loadProject, selectProjects } from './queries.ts';

export const listProjects: OpenHandler<'list_projects'> = async (input, { db }) =>
  toPage(await selectProjects(db, input.after_id ?? 0, input.limit + 1), input.limit);

export const readProject: Handler<'read_project'> = async (_input, { db, project }) =>
  (await loadProject(db, project.id)) ?? project.record;
