import { cutAt, REDACTED } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { integers, rowsOf, texts } from '../../db/sql.ts';
import type { ProjectWrite } from '../../events/project-write.ts';
import type { MessageRow } from '../../mail/tables.ts';
import { idempotencyKeys } from '../../projects/tables.ts';

const MESSAGE_TEXTS = ['subject', 'body_md', 'options'] as const;
const REPORTED_TEXTS = new Set(['reason', 'result', 'error', 'note', 'default_answer']);
/** A result may hold a long text shortened, so it is looked for by its start. */
const START_LENGTH = 100;

/**
 * Rewrites the results that are kept for retries. They stay, so that a retry still gets its answer and does not send
 * the text a second time. `changed` are the messages as they now are, and `reported` is what was quoted in them.
 */
export async function redactStoredResults(tx: ProjectWrite, changed: MessageRow[], reported: string[]): Promise<void> {
  const byId = new Map(changed.map((message) => [message.id, message]));
  const spellings = reported.map((text) => JSON.stringify(cutAt(text, START_LENGTH)).slice(1, -1));
  const stored = await tx.query<{ key: string; result: Record<string, unknown> }>(sql`
    select key, result from ${idempotencyKeys}
    where project_id = ${tx.projectId} and (result->>'id' = any(${integers([...byId.keys()])}::text[])
      or exists(select from unnest(${texts(spellings)}) s where strpos(result::text, s) > 0))`);

  const isReported = (value: string) =>
    reported.some(
      (text) => text.trim() === value.trim() || (value.endsWith('…') && text.startsWith(value.slice(0, -1))),
    );
  const blankReported = (field: string, value: unknown) =>
    REPORTED_TEXTS.has(field) && typeof value === 'string' && isReported(value) ? REDACTED : value;
  const rows = stored.map(({ key, result: first }) => {
    const result = JSON.parse(JSON.stringify(first, blankReported));
    // Agents and projects have ids too, but no sender.
    const message = 'from' in result ? byId.get(result.id) : undefined;
    if (message) for (const field of MESSAGE_TEXTS) if (field in result) result[field] = message[field];
    return { key, result };
  });
  tx.queue(sql`
    update ${idempotencyKeys} k set result = n.result from ${rowsOf(idempotencyKeys, rows)} n
    where k.project_id = ${tx.projectId} and k.key = n.key`);
}
