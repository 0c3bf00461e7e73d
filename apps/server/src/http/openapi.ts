import {
  argumentsOf,
  ERROR_STATUS,
  EVENT_STREAM_PATH,
  EXPORT_MEDIA_TYPE,
  EXPORT_PATH,
  IMPORT_PATH,
  ImportResult,
  jsonSchemaOf,
  type Operation,
  operationEntries,
  ProjectEvent,
  pathArguments,
  takesBody,
} from '@agent-mail/protocol';
import { version } from '../installation.ts';

const text = { type: 'string' };

const PROBLEM = {
  description: 'A refusal. `detail` names the cause and the next step; further fields are facts about it.',
  content: {
    'application/problem+json': {
      schema: {
        type: 'object',
        required: ['status', 'code', 'detail'],
        properties: { status: { type: 'integer' }, code: { ...text, enum: Object.keys(ERROR_STATUS) }, detail: text },
      },
    },
  },
};
const refusal = { $ref: '#/components/responses/Problem' };

const HEADERS = {
  write: {
    name: 'Idempotency-Key',
    in: 'header',
    schema: text,
    description: 'Makes the call safe to repeat for 24 hours.',
  },
  read: {
    name: 'Agent-Mail-Actor',
    in: 'header',
    schema: text,
    description: "Counts the read as this agent's activity.",
  },
};

const jsonContent = (schema: object) => ({ 'application/json': { schema } });

/** Results gain fields over time, so their schemas must not forbid any. */
function openSchema(schema: object): object {
  return JSON.parse(
    JSON.stringify(schema, (key, value) => (key === 'additionalProperties' && value === false ? undefined : value)),
  );
}

function describe(name: string, operation: Operation) {
  const inPath = pathArguments(operation.path);
  const all = argumentsOf(operation);
  const hasBody = takesBody(operation);
  const inBody = hasBody ? all.filter((argument) => !inPath.includes(argument.name)) : [];
  const parameters = all
    .filter((argument) => !inBody.includes(argument))
    .map(({ name, required, schema }) =>
      inPath.includes(name)
        ? { name: name === 'project_key' ? 'project' : name, in: 'path', required, schema }
        : { name, in: 'query', required, schema },
    );
  const required = inBody.filter((argument) => argument.required).map((argument) => argument.name);
  const properties = Object.fromEntries(inBody.map((argument) => [argument.name, argument.schema]));
  const body = { type: 'object', properties, required, additionalProperties: false };
  return {
    operationId: name,
    description: operation.purpose,
    ...(operation.access === 'public' && { security: [] }),
    parameters: [...parameters, HEADERS[operation.effect]],
    ...(hasBody && { requestBody: { required: required.length > 0, content: jsonContent(body) } }),
    responses: {
      200: { description: 'Success', content: jsonContent(openSchema(jsonSchemaOf(operation.output, 'output'))) },
      default: refusal,
    },
  };
}

function describeStream() {
  return {
    operationId: 'stream_events',
    description: 'A WebSocket that sends each event after the cursor as one JSON frame, history first.',
    parameters: [
      { name: 'project', in: 'path', required: true, schema: text },
      { name: 'after', in: 'query', schema: { type: 'integer', minimum: 0, default: 0 } },
    ],
    responses: {
      101: { description: 'The frames', content: jsonContent(openSchema(jsonSchemaOf(ProjectEvent, 'output'))) },
      default: refusal,
    },
  };
}

function describeBackup() {
  const content = { [EXPORT_MEDIA_TYPE]: { schema: text } };
  const imported = jsonContent(openSchema(jsonSchemaOf(ImportResult, 'output')));
  return {
    [EXPORT_PATH]: {
      get: {
        operationId: 'export_data',
        description: 'A consistent backup of every project, or of one, as JSON Lines. For admins.',
        parameters: [{ name: 'project_key', in: 'query', schema: text }],
        responses: { 200: { description: 'The export', content }, default: refusal },
      },
    },
    [IMPORT_PATH]: {
      post: {
        operationId: 'import_data',
        description: 'Restores an export with its ids, times, receipts and cursors: all of it, or nothing. For admins.',
        requestBody: { required: true, content },
        responses: { 200: { description: 'Success', content: imported }, default: refusal },
      },
    },
  };
}

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {
    [EVENT_STREAM_PATH]: { get: describeStream() },
    ...describeBackup(),
  };
  for (const [name, operation] of operationEntries) {
    paths[operation.path] = { ...paths[operation.path], [operation.method.toLowerCase()]: describe(name, operation) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Agent Mail', version, license: { name: 'MIT', identifier: 'MIT' } },
    paths,
    security: [{ token: [] }, {}],
    components: {
      responses: { Problem: PROBLEM },
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer', description: 'Needed when the server runs with --auth.' },
      },
    },
  };
}
