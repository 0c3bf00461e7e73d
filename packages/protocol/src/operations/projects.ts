import * as z from 'zod';
import * as field from '../fields.ts';
import { LIMITS } from '../limits.ts';
import { declare } from '../operation.ts';
import { Project, pageOf } from '../records.ts';

export const projectOperations = {
  health_check: declare({
    method: 'GET',
    path: '/health',
    purpose: 'Check the server and its database.',
    effect: 'read',
    access: 'public',
    tool: 'default',
    input: z.strictObject({}),
    output: z.object({ status: z.literal('ok'), version: z.string(), engine: z.enum(['embedded', 'postgres']) }),
  }),

  liveness_check: declare({
    method: 'GET',
    path: '/health/liveness',
    purpose: 'Check that the process runs, whatever its database does.',
    effect: 'read',
    access: 'public',
    tool: 'none',
    input: z.strictObject({}),
    output: z.object({ status: z.literal('alive') }),
  }),

  ensure_project: declare({
    method: 'POST',
    path: '/v1/projects',
    purpose: 'Create or get a project. A repository and its worktrees are one.',
    effect: 'write',
    access: 'agent',
    tool: 'default',
    input: z.strictObject({
      human_key: field.projectKey,
      roots: z.array(field.projectKey).max(LIMITS.roots).optional().describe('Other directories with the same code'),
    }),
    output: Project.extend({ created: z.boolean() }),
  }),

  list_projects: declare({
    method: 'GET',
    path: '/v1/projects',
    purpose: 'List projects, oldest first.',
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({
      limit: field.limit(20),
      after_id: field.position.optional(),
      include_needs_you: z.boolean().optional().describe(`A page then has at most ${LIMITS.countedProjects} projects`),
    }),
    output: pageOf(Project.extend({ needs_you: z.int().optional().describe('How many things need a person') })),
  }),

  read_project: declare({
    method: 'GET',
    path: '/v1/projects/{project}',
    purpose: 'Find the project that a key, root or slug names, without creating one.',
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey }),
    output: Project,
  }),
};
