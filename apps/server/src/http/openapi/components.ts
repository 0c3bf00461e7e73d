/** The headers and refusals that the routes of the OpenAPI document share. */
import {
  CallerCheckout,
  Conflict,
  ERROR_STATUS,
  fields,
  type Operation,
  PROJECT_PATH,
  QueueFacts,
} from '@agent-mail/protocol';
import * as z from 'zod';
import type { Schemas } from './schemas.ts';

const Problem = z.looseObject({
  status: z.int(),
  code: z.enum(Object.keys(ERROR_STATUS)),
  detail: z.string().describe('The cause and the next step'),
  retry_after_seconds: z.int().optional(),
  conflicts: z.array(Conflict).optional().describe('Who holds the files or the lock'),
  ...QueueFacts.shape,
});

const component = (kind: string, name: string) => ({ $ref: `#/components/${kind}/${name}` });
const requestId = { 'X-Request-Id': component('headers', 'RequestId') };

/** A route's responses: its one success, and the problems that any route may answer with. */
export function responses(description: string, content: object, status = 200) {
  return {
    [status]: { description, content, ...(status === 200 && { headers: requestId }) },
    '4XX': component('responses', 'Refusal'),
    default: component('responses', 'Failure'),
  };
}

/** The request headers that can change what the operation does. The admin's operations heed none. */
export function headersOf({ access, actor, effect, path }: Operation): object[] {
  if (access === 'admin') return [];
  const isInProject = path.startsWith(PROJECT_PATH);
  const heeded = { IdempotencyKey: effect === 'write', Actor: isInProject && !actor, Checkout: isInProject };
  return Object.entries(heeded).flatMap(([name, isHeeded]) => (isHeeded ? [component('parameters', name)] : []));
}

export function sharedComponents(schemas: Schemas) {
  const header = (name: string, schema: object, description: string) => ({ name, in: 'header', schema, description });
  const text = { type: 'string' };
  const problem = { 'application/problem+json': { schema: schemas.refer('Problem', Problem, 'output') } };
  const problemHeaders = { ...requestId, 'Retry-After': component('headers', 'RetryAfter') };
  const checkout = schemas.refer('CallerCheckout', CallerCheckout, 'input');
  return {
    parameters: {
      IdempotencyKey: header(
        'Idempotency-Key',
        schemas.convert(fields.label, 'input'),
        'Makes the call safe to repeat for 24 hours. It may be percent-encoded.',
      ),
      Actor: header(
        'Agent-Mail-Actor',
        schemas.convert(fields.agentName, 'input'),
        "Counts the call as this agent's activity. It may be percent-encoded.",
      ),
      Checkout: header(
        'Agent-Mail-Checkout',
        { ...text, contentMediaType: 'application/json', contentSchema: checkout },
        'Where the caller works, as percent-encoded JSON. With it, `unmerged` lists every candidate, and the sender must ask git which of them it lacks.',
      ),
    },
    headers: {
      RequestId: { description: "The request's id in the server's log. A plain id sent in it is kept.", schema: text },
      RetryAfter: { description: 'With 429 and 503: the seconds to wait.', schema: { type: 'integer' } },
    },
    responses: {
      Refusal: {
        description: 'A refusal. `detail` names the cause and the next step; further fields are facts about it.',
        headers: { ...problemHeaders, 'WWW-Authenticate': { description: 'With 401: `Bearer`.', schema: text } },
        content: problem,
      },
      Failure: {
        description: 'The server failed (500) or is unavailable (503). Repeat a write with the same `Idempotency-Key`.',
        headers: problemHeaders,
        content: problem,
      },
    },
    securitySchemes: {
      token: { type: 'http', scheme: 'bearer', description: 'Needed when the server runs with --auth.' },
    },
  };
}
