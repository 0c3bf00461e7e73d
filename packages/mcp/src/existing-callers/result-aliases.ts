import { isJsonObject, type JsonObject, OPAQUE_FIELDS } from '../json.ts';
import type { ToolResult } from '../results/render.ts';
import type { Caller, Tool } from '../tool.ts';

const MESSAGE_LISTS = new Set(['fetch_inbox', 'search_messages', 'read_thread', 'fetch_topic', 'list_acks_pending']);

/** A copy in which every record, at any depth, also has the names under which existing callers read it. */
export function withAliases(record: JsonObject, caller: Pick<Caller, 'isScript'>): JsonObject {
  const within = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(within);
    return isJsonObject(value) ? withAliases(value, caller) : value;
  };
  const copy: JsonObject = {};
  for (const field in record) copy[field] = OPAQUE_FIELDS.has(field) ? record[field] : within(record[field]);
  return Object.assign(copy, aliasesForAll(record), caller.isScript && aliasesForScripts(record));
}

function aliasesForAll(record: JsonObject): JsonObject | undefined {
  if ('from' in record) return { sender_name: record.from };
  if ('requested_pattern' in record) return { agent: record.agent_name };
  if ('slug' in record) return { created_at: record.created_ts };
  if ('granted' in record && Array.isArray(record.conflicts)) return { success: record.conflicts.length === 0 };
  return undefined;
}

function aliasesForScripts(record: JsonObject): JsonObject | undefined {
  if ('snippet' in record) return { excerpt: record.snippet };
  if ('from' in record && 'read_ts' in record) {
    return { created_at: record.created_ts, acknowledged: record.ack_ts !== null, unread: record.read_ts === null };
  }
  const [holder] = Array.isArray(record.holders) ? record.holders : [];
  if (!isJsonObject(holder) || !holder.expires_ts) return undefined;
  return { held_by: holder.agent_name, expires_at: holder.expires_ts };
}

export function withListAlias(result: ToolResult, tool: Tool, { isScript, isBrief }: Caller): ToolResult {
  if (!isScript || isBrief || !MESSAGE_LISTS.has(tool.name)) return result;
  return { ...result, structuredContent: { ...result.structuredContent, messages: result.structuredContent.result } };
}
