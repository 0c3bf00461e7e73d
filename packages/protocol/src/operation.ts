import type * as z from 'zod';

/**
 * The weakest token that may make the call: none, `read`, `agent` (for itself), `project` or `admin`.
 */
export type Access = 'public' | 'read' | 'agent' | 'project' | 'admin';

/** Where MCP lists the operation: in every list, in all but the worker's, or nowhere. */
export type Listing = 'worker' | 'default' | 'none';

export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** `{project}` is filled from `project_key`, any other `{name}` from the argument of that name. */
  path: string;
  /** All that a model is told about the tool, so it teaches in few words. */
  purpose: string;
  effect: 'read' | 'write';
  /**
   * The write can erase or overwrite work, or take from another agent what it holds, so a host may ask its user first.
   * Adding records, and changing or giving up what is the caller's own, are not destructive.
   */
  destructive?: true;
  /** It can take long without being asked to wait, so it stops when its caller leaves. */
  long?: true;
  access: Access;
  tool: Listing;
  /** The argument that names the agent which makes the call. The call counts as that agent's activity. */
  actor?: string;
  /** The argument that names the agent which is acted upon or asked about, by itself or by anyone else. */
  target?: string;
  /** Where no argument names the actor: the argument with a token from which the handler finds it. */
  actorToken?: string;
  /** Every argument, wherever it travels. */
  input: Input;
  output: Output;
}

export const PROJECT_PATH = '/v1/projects/{project}';
export const EVENT_STREAM_PATH = `${PROJECT_PATH}/events/stream`;

export function declare<Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output> & { [Role in 'actor' | 'target' | 'actorToken']?: keyof Input['shape'] & string },
): Operation<Input, Output> {
  return operation;
}

/** The argument in which an agent usually gives its own name. A write needs the right to act as the agent named there. */
export function agentArgumentOf({ actor, target }: Pick<Operation, 'actor' | 'target'>): string | undefined {
  return actor ?? target;
}

/** Whether the arguments that are not in the path travel in a JSON body, and not in the query. */
export function takesBody({ method }: { method: string }): boolean {
  return method === 'POST' || method === 'PATCH';
}

const PLACEHOLDER = /\{(\w+)\}/g;
const argumentOf = (placeholder: string) => (placeholder === 'project' ? 'project_key' : placeholder);

/** The arguments that travel in a path, in order. */
export function pathArguments(path: string): string[] {
  return [...path.matchAll(PLACEHOLDER)].map(([, placeholder = '']) => argumentOf(placeholder));
}

export function fillPath(path: string, fill: (argument: string) => string): string {
  return path.replace(PLACEHOLDER, (_whole, placeholder: string) => fill(argumentOf(placeholder)));
}
