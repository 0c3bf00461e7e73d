import { AgentMailError, LIMITS, type Page } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import { type Caller, invoke } from '../tool.ts';
import { withAliases } from './result-aliases.ts';

const MOST_ROWS = 20 * LIMITS.page;

/** A bare array cannot say that it is incomplete, and a guard that missed a reservation would let an edit through. */
export async function everyRow(
  operation: 'list_projects' | 'list_agents' | 'list_file_reservations',
  input: JsonObject,
  caller: Caller,
): Promise<JsonObject[]> {
  const rows: JsonObject[] = [];
  while (rows.length < MOST_ROWS) {
    const range = { limit: LIMITS.page, after_id: rows.at(-1)?.id };
    const page: Page<JsonObject> = await invoke(operation, { ...input, ...range }, caller);
    rows.push(...page.items.map((row) => withAliases(row, caller)));
    if (!page.has_more) return rows;
  }
  throw new AgentMailError('too_large', `There are more than ${MOST_ROWS} rows; page through ${operation}.`);
}
