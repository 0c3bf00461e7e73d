import { AgentMailError, type Argument, fields, quote, someOf, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import type { JsonObject } from '../json.ts';
import type { Defaults, Tool } from '../tool.ts';
import { coerce, isAbsent } from './coerce.ts';

/** What every write takes beside its own arguments. */
export const retryInput = z.object({ idempotency_key: fields.label.optional() });

const NAMED_UNKNOWNS = 5;

export interface ReadArguments {
  input: JsonObject;
  idempotencyKey?: string;
  /** Names the arguments that were ignored. */
  warning?: string;
}

export function findArgument(tool: Tool, name: string): Argument | undefined {
  const isNamed = (argument: Argument) => argument.name === name;
  return tool.arguments.find(isNamed) ?? tool.unlisted?.find(isNamed);
}

export function defaultFor(tool: Tool, name: string, defaults: Defaults = {}): string | undefined {
  if (name === 'project_key' || name === 'human_key') return defaults.project;
  return name === tool.ownName ? defaults.agent : undefined;
}

/** Turns what a host sent into an operation's input. What was left out stays out, but for `defaults`. */
export function readArguments(tool: Tool, sent: JsonObject, defaults?: Defaults): ReadArguments {
  const input: JsonObject = {};
  const unknown: string[] = [];
  for (const [name, value] of Object.entries(sent)) {
    const argument = findArgument(tool, name);
    if (!argument) unknown.push(name);
    else if (!isAbsent(value)) input[name] = coerce(value, argument);
  }

  const { restrictedBy = [] } = tool;
  if (tool.emptySelectsNone && restrictedBy.every((name) => input[name] === undefined)) {
    for (const name of restrictedBy) if (sent[name] === '') input[name] = [];
  }
  if (unknown.length > 0) refuseIfUnrestricted(tool, input, unknown);

  for (const { name, required, type } of tool.arguments) {
    // A required text that came empty is passed on, so that the refusal says "empty" and not "missing".
    const empty = required && type === 'string' && sent[name] === '' ? '' : undefined;
    const value = input[name] ?? defaultFor(tool, name, defaults) ?? empty;
    if (value !== undefined) input[name] = value;
  }

  const { idempotency_key, ...rest } = input;
  return {
    input: rest,
    idempotencyKey: idempotency_key === undefined ? undefined : validate(retryInput, input).idempotency_key,
    warning: unknown.length > 0 ? `Ignored unknown ${nameAll(unknown)}. ${describeArguments(tool)}` : undefined,
  };
}

function refuseIfUnrestricted(tool: Tool, input: JsonObject, unknown: string[]): void {
  const restricts = (value: unknown) =>
    value !== undefined && (tool.emptySelectsNone || !Array.isArray(value) || value.length > 0);
  if (!tool.restrictedBy || tool.restrictedBy.some((name) => restricts(input[name]))) return;
  throw new AgentMailError(
    'invalid_input',
    `Unknown ${nameAll(unknown)} and no ${tool.restrictedBy.join(' or ')}: nothing was done, since the call could ` +
      `reach further than you meant. Correct the spelling or leave it out. ${describeArguments(tool)}`,
  );
}

function nameAll(names: string[]): string {
  return `argument${names.length > 1 ? 's' : ''} ${someOf(names, NAMED_UNKNOWNS, quote)}`;
}

function describeArguments(tool: Tool): string {
  return `${tool.name} takes: ${tool.arguments.map(({ name }) => name).join(', ') || 'nothing'}.`;
}
