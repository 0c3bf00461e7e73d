import * as z from 'zod';
import * as field from '../fields.ts';
import { declare } from '../operation.ts';
import { pageOf, Scope, Token } from '../records.ts';

export const tokenOperations = {
  create_token: declare({
    method: 'POST',
    path: '/v1/tokens',
    purpose: 'Make a token. It is shown in this result and never again.',
    effect: 'write',
    access: 'admin',
    tool: 'none',
    input: z.strictObject({
      scope: Scope,
      project_key: field.projectKey.optional().describe('For every scope but admin'),
      agent_name: field.newAgentName.optional().describe('For the scope agent'),
    }),
    output: Token.extend({ token: z.string() }),
  }),

  list_tokens: declare({
    method: 'GET',
    path: '/v1/tokens',
    purpose: 'List the tokens that work, oldest first.',
    effect: 'read',
    access: 'admin',
    tool: 'none',
    input: z.strictObject({ limit: field.limit(20), after_id: field.position.optional() }),
    output: pageOf(Token),
  }),

  read_scope: declare({
    method: 'GET',
    path: '/v1/scope',
    purpose: "Get the scope of the caller's own token. On a server without tokens it is admin.",
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({}),
    output: z.object({ scope: Scope }),
  }),

  revoke_token: declare({
    method: 'DELETE',
    path: '/v1/tokens/{id}',
    purpose: 'Revoke a token. Its streams and waits end.',
    effect: 'write',
    destructive: true,
    access: 'admin',
    tool: 'none',
    input: z.strictObject({ id: field.id }),
    output: Token,
  }),
};
