import { callTool, explainUnsupported, listTools } from '@agent-mail/mcp';
import {
  AgentMailError,
  agentArgumentOf,
  argumentsOf,
  type ErrorCode,
  isHuman,
  type Operation,
  type OperationName,
  operationEntries,
  quote,
} from '@agent-mail/protocol';
import { closest } from 'fastest-levenshtein';
import { CommandError, EXIT } from '../exit-codes.ts';
import { printJson, warn } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { readStdin } from '../read-stdin.ts';
import { type CommonOptions, openSession, type Session } from './session.ts';

type Json = Record<string, unknown>;

const operations = new Map<string, Operation>(operationEntries);

/** Every tool, and every operation that has none. */
function catalogue() {
  const tools = listTools('all').map(({ name, description, inputSchema }) => {
    const required: string[] = inputSchema.required ?? [];
    const names = Object.keys(inputSchema.properties ?? {});
    return { name, purpose: description, arguments: names.map((key) => (required.includes(key) ? key : `${key}?`)) };
  });
  const others = operationEntries
    .filter(([name]) => !tools.some((tool) => tool.name === name))
    .map(([name, operation]) => ({
      name,
      purpose: operation.purpose,
      arguments: argumentsOf(operation).map((argument) => argument.name + (argument.required ? '' : '?')),
    }));
  return [...tools, ...others];
}

async function inputOf(text: string): Promise<Json> {
  const source = text === '-' ? await readStdin() : text;
  let input: unknown;
  try {
    input = JSON.parse(source);
  } catch (error) {
    throw new CommandError(`The arguments are not JSON (${(error as Error).message}). Write them like '{"limit":5}'.`);
  }
  if (typeof input === 'object' && input !== null && !Array.isArray(input)) return input as Json;
  throw new CommandError(`The arguments must be one JSON object, like '{"limit":5}'.`);
}

async function asOperation(name: string, operation: Operation, sent: Json, { client, project_key, agent }: Session) {
  const { idempotency_key, ...input } = sent;
  for (const argument of argumentsOf(operation).filter(({ required }) => required)) {
    if (argument.name === 'project_key') input.project_key ??= project_key;
    if (argument.name === (agentArgumentOf(operation) ?? 'agent_name')) input[argument.name] ??= agent;
  }
  const idempotencyKey = idempotency_key === undefined ? undefined : String(idempotency_key);
  const result = (await client.call(name as OperationName, input, { idempotencyKey })) as Json;
  if (!Array.isArray(result.items)) return result;
  if (result.has_more) warn('has_more: true');
  return result.items;
}

async function asTool(name: string, input: Json, { client, project_key, agent }: Session): Promise<unknown> {
  const defaults = { project: project_key, agent: isHuman(agent) ? undefined : agent };
  const { isError, content, structuredContent } = await callTool(name, input, { client, defaults, isCommand: true });
  if (isError) throw new AgentMailError(structuredContent.code as ErrorCode, String(structuredContent.message));
  const [result, ...notes] = content.map(({ text }) => text);
  for (const line of notes.flatMap((note) => note.split('\n'))) warn(line);
  return JSON.parse(result ?? 'null');
}

/** MCP tools refuse to act as the human, so such calls go to the REST operation. */
function needsOperation(operation: Operation, input: Json, agent: string): boolean {
  if (operation.tool === 'none') return true;
  const named = argumentsOf(operation).find(({ name, required }) => required && name === agentArgumentOf(operation));
  return named !== undefined && isHuman(String(input[named.name] ?? agent));
}

function hasConflicts(result: unknown): boolean {
  const { conflicts, file_reservations } = (result ?? {}) as Json;
  return Array.isArray(conflicts)
    ? conflicts.length > 0
    : file_reservations !== undefined && hasConflicts(file_reservations);
}

export async function runCall(name: string | undefined, text: string, options: CommonOptions): Promise<void> {
  const known = catalogue();
  if (name === undefined) {
    if (options.json) return printJson(known);
    return printTable(known, { NAME: (row) => row.name, ARGUMENTS: (row) => row.arguments.join(' ') }, '');
  }
  const names = known.map((row) => row.name);
  if (!names.includes(name)) {
    throw new CommandError(
      explainUnsupported(name) ??
        `No tool is named ${quote(name)}; the nearest is ${closest(name, names)}. "agent-mail call" lists them.`,
    );
  }

  const [input, session] = [await inputOf(text), await openSession(options)];
  const operation = operations.get(name);
  const result = await (operation && needsOperation(operation, input, session.agent)
    ? asOperation(name, operation, input, session)
    : asTool(name, input, session));
  printJson(result);
  if (hasConflicts(result)) process.exitCode = EXIT.conflict;
}
