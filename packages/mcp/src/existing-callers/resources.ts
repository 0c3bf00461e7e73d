import { AgentMailError, quote } from '@agent-mail/protocol';
import {
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  ResourceNotFoundError,
} from '@modelcontextprotocol/server';
import { describeRefusal } from '../results/render.ts';
import type { Caller } from '../tool.ts';
import { readersByKind } from './resource-readers.ts';
import { parseResourceUri } from './resource-uri.ts';

const mimeType = 'application/json';

export const RESOURCES = [{ name: 'projects', uri: 'resource://projects', description: 'All projects', mimeType }];

const template = (name: string, rest: string, description: string) => ({
  name,
  uriTemplate: `resource://${name}/${rest}`,
  description,
  mimeType,
});

export const RESOURCE_TEMPLATES = [
  template('project', '{project}', 'A project, with its agents'),
  template('agents', '{project}', "A project's agents"),
  template('file_reservations', '{project}{?active_only}', "A project's file reservations"),
  template('inbox', '{agent}{?project,limit,include_bodies,before_id}', "An agent's mail; reading it stamps nothing"),
  template('thread', '{thread_id}{?project,limit,after_id}', "A thread's messages"),
];

export async function readResource(uri: string, caller: Caller): Promise<ReadResourceResult> {
  try {
    const address = parseResourceUri(uri);
    const read = address && readersByKind.get(address.kind);
    if (!read) {
      throw new AgentMailError('not_found', `No resource is at ${quote(uri)}. See resources/templates/list.`);
    }
    return { contents: [{ uri, mimeType, text: JSON.stringify(await read(address, caller)) }] };
  } catch (error) {
    throw asProtocolError(uri, error);
  }
}

function asProtocolError(uri: string, error: unknown): ProtocolError {
  const { code, message } = describeRefusal(error);
  const status = error instanceof AgentMailError ? error.status : 500;
  const text = `${code}: ${message}`;
  if (status === 404) return new ResourceNotFoundError(uri, text);
  return new ProtocolError(status < 500 ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError, text, {
    code,
  });
}
