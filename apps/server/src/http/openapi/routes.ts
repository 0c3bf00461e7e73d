/** What the OpenAPI document says of each route. */
import {
  argumentsOf,
  EVENT_STREAM_PATH,
  EXPORT_MEDIA_TYPE,
  EXPORT_PATH,
  ExportInput,
  IMPORT_PATH,
  ImportResult,
  type Operation,
  operationEntries,
  ProjectEvent,
  pathArguments,
  takesBody,
} from '@agent-mail/protocol';
import { StreamInput } from '../event-stream.ts';
import { headersOf, responses } from './components.ts';
import type { Schemas } from './schemas.ts';

export const OPENAPI_PATH = '/v1/openapi.json';

/** The fields beside `method` and `path` are those of OpenAPI's operation object. */
export interface Route {
  method: string;
  path: string;
  operationId: string;
  description: string;
  security?: [];
  parameters?: object[];
  requestBody?: object;
  responses: object;
}

const text = { type: 'string' };
const json = (schema: object) => ({ 'application/json': { schema } });
const pascalCase = (name: string) => name.replace(/(?:^|_)(.)/g, (_match, letter: string) => letter.toUpperCase());

/** Puts each argument where it travels: in the path, and else in the body or the query. */
function describeInput(route: Pick<Operation, 'method' | 'path' | 'input'>, schemas: Schemas) {
  const { properties = {} } = schemas.convert(route.input, 'input');
  const inPath = pathArguments(route.path);
  const all = argumentsOf(route);
  const inBody = takesBody(route) ? all.filter(({ name }) => !inPath.includes(name)) : [];
  const parameters = all
    .filter((argument) => !inBody.includes(argument))
    .map(({ name, required, description }) => ({
      ...(inPath.includes(name)
        ? { name: name === 'project_key' ? 'project' : name, in: 'path' }
        : { name, in: 'query' }),
      required,
      description,
      schema: properties[name],
    }));
  if (!takesBody(route)) return { parameters };
  const required = inBody.filter((argument) => argument.required).map(({ name }) => name);
  const fields = Object.fromEntries(inBody.map(({ name }) => [name, properties[name]]));
  const body = { type: 'object', properties: fields, required, additionalProperties: false };
  return { parameters, requestBody: { required: required.length > 0, content: json(body) } };
}

function describeOperation(name: string, operation: Operation, schemas: Schemas): Route {
  const { parameters, requestBody } = describeInput(operation, schemas);
  return {
    method: operation.method,
    path: operation.path,
    operationId: name,
    description: operation.purpose,
    security: operation.access === 'public' ? [] : undefined,
    parameters: [...parameters, ...headersOf(operation)],
    requestBody,
    responses: responses('Success', json(schemas.refer(`${pascalCase(name)}Result`, operation.output, 'output'))),
  };
}

function describeStream(schemas: Schemas): Route {
  const route = { method: 'GET', path: EVENT_STREAM_PATH } as const;
  const subprotocol = {
    name: 'Sec-WebSocket-Protocol',
    in: 'header',
    schema: text,
    description: '`bearer.TOKEN` carries the token of a browser, which cannot set `Authorization`.',
  };
  return {
    ...route,
    operationId: 'stream_events',
    description: 'A WebSocket that sends each event after the cursor as one JSON frame, history first.',
    parameters: [...describeInput({ ...route, input: StreamInput }, schemas).parameters, subprotocol],
    responses: responses('The frames', json(schemas.refer('ProjectEvent', ProjectEvent, 'output')), 101),
  };
}

function describeBackup(schemas: Schemas): Route[] {
  const lines = { [EXPORT_MEDIA_TYPE]: { schema: text } };
  const exporting = { method: 'GET', path: EXPORT_PATH } as const;
  return [
    {
      ...exporting,
      operationId: 'export_data',
      description: 'A consistent backup of every project, or of one, as JSON Lines. For admins.',
      ...describeInput({ ...exporting, input: ExportInput }, schemas),
      responses: responses('The export', lines),
    },
    {
      method: 'POST',
      path: IMPORT_PATH,
      operationId: 'import_data',
      description: 'Restores an export with its ids, times, receipts and cursors: all of it, or nothing. For admins.',
      requestBody: { required: true, content: lines },
      responses: responses('Success', json(schemas.refer('ImportResult', ImportResult, 'output'))),
    },
  ];
}

export function describeRoutes(schemas: Schemas): Route[] {
  return [
    ...operationEntries.map(([name, operation]) => describeOperation(name, operation, schemas)),
    describeStream(schemas),
    ...describeBackup(schemas),
    {
      method: 'GET',
      path: '/metrics',
      operationId: 'read_metrics',
      description: "This server's metrics, for Prometheus.",
      responses: responses('The metrics', { 'text/plain': { schema: text } }),
    },
    {
      method: 'GET',
      path: OPENAPI_PATH,
      operationId: 'read_api_description',
      description: 'This document.',
      responses: responses('The document', json({ type: 'object' })),
    },
  ];
}
