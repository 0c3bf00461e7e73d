import { AgentMailError, type Argument, operations, quote } from '@agent-mail/protocol';
import type { Tool as ListedTool } from '@modelcontextprotocol/server';
import { choicesOf } from '../input/coerce.ts';
import { defaultFor } from '../input/read-arguments.ts';
import { without } from '../json.ts';
import { annotationsOf, type Defaults, type Tool } from '../tool.ts';
import { tools } from './catalogue.ts';

/** Each holds the ones before it. */
const TOOL_SETS = ['worker', 'default', 'all'] as const;
export type ToolSet = (typeof TOOL_SETS)[number];

export function parseToolSet(name: string | undefined): ToolSet {
  const toolSet = TOOL_SETS.find((known) => known === (name || 'default').toLowerCase());
  if (toolSet) return toolSet;
  throw new AgentMailError('invalid_input', `${quote(name ?? '')} is no list of tools; use worker, default or all.`);
}

export function listTools(toolSet: ToolSet, defaults?: Defaults, isBrief = false): ListedTool[] {
  return tools
    .filter((tool) => TOOL_SETS.indexOf(tool.listing) <= TOOL_SETS.indexOf(toolSet))
    .map((tool) => (isBrief ? describeBriefly(tool, defaults) : describeTool(tool, defaults)));
}

/** `idempotency_key` is still taken, and the instructions name it once. A hint is left out where MCP implies it. */
function describeBriefly(tool: Tool, defaults?: Defaults): ListedTool {
  const listed = tool.arguments.filter(({ name }) => name !== 'idempotency_key');
  const annotations = without(annotationsOf(tool), tool.readOnly ? 'destructiveHint' : 'readOnlyHint');
  return { ...describeTool({ ...tool, arguments: listed }, defaults), annotations };
}

function describeTool(tool: Tool, defaults?: Defaults): ListedTool {
  const required = tool.arguments.filter(({ name, required }) => required && !defaultFor(tool, name, defaults));
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(
        tool.arguments.map((argument) => [argument.name, describeArgument(tool, argument)]),
      ),
      ...(required.length > 0 && { required: required.map(({ name }) => name) }),
    },
    annotations: annotationsOf(tool),
  };
}

/** Only the keywords that every model provider accepts: one schema that is refused can fail all requests. */
function describeArgument(tool: Tool, argument: Argument) {
  const { name, type, itemType = 'string', description, schema } = argument;
  const values = choicesOf(argument);
  const choices = values && { enum: values };
  // Some hosts drop the `default` keyword, and a flag is assumed off unless it says otherwise.
  const text = description ?? (schema.default === true ? 'True by default' : undefined);
  // The project's key is explained once, on the tool with which a session starts, and a task's fields on `create_task`.
  const isOfTask = tool.name === 'update_task' && name in operations.create_task.input.shape;
  const isRepeated = isOfTask || (name === 'project_key' && tool.name !== 'register_agent');
  return {
    type,
    ...(type === 'array' ? { items: { type: itemType, ...choices } } : choices),
    ...(text && !isRepeated && { description: text }),
  };
}
