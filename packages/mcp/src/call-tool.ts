import { AgentMailError, isHuman, quote } from '@agent-mail/protocol';
import { trimmed } from './brief/results.ts';
import { resolveAliases } from './existing-callers/argument-aliases.ts';
import { withListAlias } from './existing-callers/result-aliases.ts';
import { explainUnsupported } from './existing-callers/unsupported.ts';
import { readArguments } from './input/read-arguments.ts';
import type { JsonObject } from './json.ts';
import { capFor, NOTE_ROOM, shortenTo, withRoom } from './results/cap.ts';
import { present } from './results/present.ts';
import { renderList, renderObject, renderRefusal, type ToolResult } from './results/render.ts';
import { shrink } from './results/shrink.ts';
import type { Answer, Caller, Tool } from './tool.ts';
import { toolsByName } from './tools/catalogue.ts';

export function unknownTool(name: string): AgentMailError {
  return new AgentMailError(
    'not_found',
    explainUnsupported(name) ?? `No tool is named ${quote(name)}. List the tools to see their names.`,
  );
}

/** Calls one tool with arguments as a host sent them. It never rejects: a refusal is a result with `isError`. */
export async function callTool(
  name: string,
  sent: JsonObject | undefined,
  caller: Caller,
  hostWarning?: string,
): Promise<ToolResult> {
  const tool = toolsByName.get(name);
  if (!tool) return renderRefusal(unknownTool(name));
  const cap = capFor(caller);
  const within = (room: number, text: string | undefined) => text && shortenTo(text, withRoom(cap, room));
  let warning = hostWarning;
  try {
    const { input, idempotencyKey, ...read } = readArguments(tool, resolveAliases(tool, sent ?? {}), caller.defaults);
    warning = within(NOTE_ROOM.warning, [read.warning, hostWarning].filter(Boolean).join(' '));
    refuseHuman(tool, input);
    const call = { ...caller, idempotencyKey, input };
    const answer = await tool.run(input, call);
    const notice = within(NOTE_ROOM.notice, await mailNotice(tool, input, answer, caller));
    if ('rows' in answer) {
      return withListAlias(renderList(answer.rows, annotate(answer.notes, warning, notice)), tool, caller);
    }
    const value = present(caller.isBrief ? trimmed(name, answer.value) : answer.value, call);
    return renderObject(annotate(shrink(value, cap), warning, notice));
  } catch (error) {
    return renderRefusal(caller.signal?.aborted ? caller.signal.reason : error, warning, cap);
  }
}

function refuseHuman({ agentArgument }: Tool, input: JsonObject): void {
  const name = agentArgument && input[agentArgument];
  if (typeof name !== 'string' || !isHuman(name)) return;
  throw new AgentMailError(
    'forbidden',
    `A tool cannot act as ${quote(name)}: that is the project's person, who uses the web inbox. Give your own name as ${agentArgument}.`,
  );
}

async function mailNotice(tool: Tool, input: JsonObject, answer: Answer, caller: Caller): Promise<string | undefined> {
  const agent =
    tool.noticeFor && 'value' in answer
      ? tool.noticeFor(answer.value)
      : tool.agentArgument && input[tool.agentArgument];
  // Whoever peeks would take that agent's mail for its own.
  if (typeof agent !== 'string' || input.peek === true) return undefined;
  try {
    const { mail_notice } = await caller.client.read_mail_notice(
      { project_key: String(input.project_key ?? input.human_key), agent_name: agent },
      { signal: caller.signal },
    );
    return mail_notice ?? undefined;
  } catch {
    // The call has taken effect, so a failure to get the notice must not turn its result into an error.
    return undefined;
  }
}

function annotate<Value extends JsonObject>(value: Value, warning?: string, notice?: string): Value {
  if (!warning && !notice) return value;
  const earlier = Array.isArray(value.warnings) ? value.warnings : [];
  return { ...value, ...(warning && { warnings: [...earlier, warning] }), ...(notice && { mail_notice: notice }) };
}
