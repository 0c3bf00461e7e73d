import { AgentMailError } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import type { ListAnswer } from '../tool.ts';
import { type Cap, HOST_CAP, shortenTo } from './cap.ts';

/** Hosts show a model either the text or `structuredContent`, so each is complete alone. */
export type ToolResult = {
  content: { type: 'text'; text: string }[];
  structuredContent: JsonObject;
  isError: boolean;
};

function result(texts: string[], structuredContent: JsonObject, isError = false): ToolResult {
  return { content: texts.map((text) => ({ type: 'text', text })), structuredContent, isError };
}

export function renderObject(value: JsonObject): ToolResult {
  return result([JSON.stringify(value)], value);
}

export function renderList(rows: JsonObject[], notes: ListAnswer['notes']): ToolResult {
  const lines = Object.entries(notes)
    .filter(([, note]) => note !== false && note !== undefined)
    .flatMap(([name, note]) =>
      [note].flat().map((item) => `${name}: ${typeof item === 'string' ? item : JSON.stringify(item)}`),
    );
  return result([JSON.stringify(rows), ...(lines.length > 0 ? [lines.join('\n')] : [])], { result: rows, ...notes });
}

export function describeRefusal(error: unknown, warning?: string, cap = HOST_CAP): { code: string; message: string } {
  const { code, message } = asRefusal(error);
  const whole = [shortenTo(message, cap), warning].filter(Boolean).join(' ');
  // One client kills the server when it reads these two words, and a refusal may be quoting them.
  return { code, message: whole.replace(/(unexpected) (error)/gi, '$1-$2') };
}

export function renderRefusal(error: unknown, warning?: string, cap?: Cap): ToolResult {
  const refusal = describeRefusal(error, warning, cap);
  return result([`${refusal.code}: ${refusal.message}`], refusal, true);
}

function asRefusal(error: unknown): AgentMailError {
  if (error instanceof AgentMailError) return error;
  const cause = error instanceof Error ? error.message : String(error);
  return new AgentMailError('internal', `The call did not finish (${cause}). Check what it changed, then try again.`);
}
