import { type Conflict, cutAt, shorten } from '@agent-mail/protocol';
import { isJsonObject, type JsonObject } from '../json.ts';

/** The most that any one text and any one list may keep. */
export interface SizeLimits {
  characters: number;
  rows: number;
  listEveryConflict: boolean;
}

export const LONG_TASK_FIELDS = ['description', 'result', 'error', 'evidence'] as const;

const NEWEST_LAST = new Set(['attempts', 'progress', 'key_points', 'action_items', 'examples']);

const WHOLE_LIST_FROM = new Map([
  ['agents', 'list_agents'],
  ['attempts', 'read_task with attempt'],
  ['conflicts', 'check_file_reservations with fewer files'],
  ['dependencies', 'read_task'],
  ['file_reservations', 'list_file_reservations'],
  ['granted', 'list_file_reservations'],
  ['reservations', 'list_file_reservations'],
  ['tasks', 'read_task'],
]);

/** A copy within `limits`. A record that loses anything gets `truncated`, and `read_rest` says where to find it. */
export function cutRecord(record: JsonObject, limits: SizeLimits): JsonObject {
  const copy: JsonObject = {};
  const hints: string[] = [];
  const nextOffsets: number[] = [];
  for (const [field, value] of Object.entries(record)) {
    const reader = readerOf(record, field);
    if (reader) {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      const kept = cutAt(text, limits.characters);
      copy[field] = kept.length < text.length ? kept : value;
      if (kept.length === text.length) continue;
      const nextOffset = Number(record.offset ?? 0) + kept.length;
      nextOffsets.push(nextOffset);
      hints.push(`${reader}, offset ${nextOffset}`);
    } else if (Array.isArray(value) && value.length > limits.rows) {
      const { rows, hint } = cutList(field, value, limits);
      copy[field] = rows;
      hints.push(hint);
    } else {
      copy[field] = cutValue(value, limits);
      if (typeof value === 'string' && copy[field] !== value)
        hints.push(`${field} is whole in ${sourceOf(record, field)}`);
    }
  }
  if (hints.length === 0) return copy;
  const nextOffset = nextOffsets.length === 1 && { next_offset: nextOffsets[0] };
  return { ...copy, truncated: true, ...nextOffset, read_rest: hints.join('; ') };
}

/** The tool call that returns the rest of this field's text, if there is one. */
function readerOf(record: JsonObject, field: string): string | undefined {
  if (field === 'body_md') return `read_message with message_id ${record.id}`;
  if (!LONG_TASK_FIELDS.some((name) => name === field)) return undefined;
  if ('id' in record && 'status' in record) return `read_task with task_id ${record.id}, field ${field}`;
  const isAttempt = 'task_id' in record && 'number' in record;
  return isAttempt ? `read_task with task_id ${record.task_id}, attempt ${record.number}, field ${field}` : undefined;
}

/** Where a text is whole that cannot be read on from an offset. */
function sourceOf(record: JsonObject, field: string): string {
  return field === 'not_in_summary' ? `read_message with message_id ${record.id}` : 'the REST API';
}

function cutValue(value: unknown, limits: SizeLimits): unknown {
  if (typeof value === 'string') return shorten(value, limits.characters);
  if (Array.isArray(value)) return value.map((item) => cutValue(item, limits));
  return isJsonObject(value) ? cutRecord(value, limits) : value;
}

function cutList(field: string, list: unknown[], limits: SizeLimits): { rows: unknown[]; hint: string } {
  const kept = NEWEST_LAST.has(field) ? list.slice(-limits.rows) : list.slice(0, limits.rows);
  const essentials = list.slice(limits.rows).flatMap((row) => essentialsOf(row, limits) ?? []);
  const shown = `${field} has ${kept.length} of ${list.length}${essentials.length > 0 ? ' in full' : ''}`;
  return {
    rows: [...kept.map((row) => cutValue(row, limits)), ...essentials],
    hint: `${shown}, so use ${WHOLE_LIST_FROM.get(field) ?? 'the REST API'}`,
  };
}

/** What must stay of a row for which there is no room: a claim's token, or who holds a path. */
function essentialsOf(row: unknown, { listEveryConflict }: SizeLimits): JsonObject | undefined {
  if (!isJsonObject(row)) return undefined;
  if (row.claim_token) return { id: row.id, claim_token: row.claim_token };
  if (!row.holders || !listEveryConflict) return undefined;
  const { path, holders } = row as Conflict;
  return {
    path,
    holders: [...new Set(holders.map((holder) => holder.agent_name))].map((agent_name) => ({ agent_name })),
  };
}
