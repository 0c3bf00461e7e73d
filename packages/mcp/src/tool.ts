import type { Client } from '@agent-mail/client';
import type { Argument, OperationName, Output } from '@agent-mail/protocol';
import type { JsonObject } from './json.ts';

/** Values for arguments that a call leaves out. */
export interface Defaults {
  project?: string;
  agent?: string;
}

/** All that the adapter knows about who calls. It is given anew with each call. */
export interface Caller {
  client: Client;
  defaults?: Defaults;
  /** A program rather than a model, so duplicate names in results cost it nothing. */
  isScript?: boolean;
  /** The command line, which is a program too, but gets no duplicate names. */
  isCommand?: boolean;
  /** It has asked for the brief form of results; see `brief/record.ts`. */
  isBrief?: boolean;
  /** Aborted when the caller cancels or goes away. */
  signal?: AbortSignal;
}

export interface Call extends Caller {
  idempotencyKey?: string;
  /** The tool's arguments, which a brief result does not repeat. */
  input?: JsonObject;
}

/** A list that is within the size cap. `notes` are what is said beside its rows. */
export interface ListAnswer<Row = JsonObject> {
  rows: Row[];
  notes: JsonObject & { has_more: boolean };
}

export type Answer = { value: JsonObject } | ListAnswer;

export interface Tool {
  name: string;
  description: string;
  /** The smallest list that shows it. */
  listing: 'worker' | 'default' | 'all';
  arguments: Argument[];
  /** Arguments that are taken but not listed. */
  unlisted?: Argument[];
  readOnly: boolean;
  /** As in an operation's declaration. */
  destructive?: boolean;
  /** It reaches beyond the service and its records. */
  openWorld?: boolean;
  /** The argument that names the agent whose mail the result mentions, and which may not be `human`. */
  agentArgument?: string;
  /** The argument that the default agent fills. */
  ownName?: string;
  /**
   * Arguments that restrict what the call affects, such as `to`. A call that has none of them, but has an unknown
   * argument, is refused: a misspelt `to` must not mail everyone.
   */
  restrictedBy?: string[];
  /** Empty text in one of `restrictedBy` selects nothing, instead of being absent. */
  emptySelectsNone?: boolean;
  /** Whose waiting mail the result mentions, where that is not that agent's. */
  noticeFor?(result: JsonObject): unknown;
  run(input: JsonObject, call: Call): Promise<Answer>;
}

/** MCP takes a tool for destructive and open-world unless it says otherwise, and hosts then ask for approval. */
export function annotationsOf({ readOnly, destructive = false, openWorld = false }: Tool) {
  return { readOnlyHint: readOnly, destructiveHint: destructive, openWorldHint: openWorld };
}

/** Calls an operation with unchecked input, which the server validates. */
export function invoke<Name extends OperationName>(
  name: Name,
  input: JsonObject,
  { client, signal, idempotencyKey }: Call,
): Promise<Output<Name>> {
  return client.call(name, input, { signal, idempotencyKey }) as Promise<Output<Name>>;
}
