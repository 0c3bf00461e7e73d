import type { Output } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import { AFTER_ID, BEFORE_ID, fitPage, type Paging } from '../results/page.ts';
import { describeRefusal } from '../results/render.ts';
import { shrink } from '../results/shrink.ts';
import type { Call, ListAnswer } from '../tool.ts';

const NEWEST_UNREAD_CHARACTERS = 4000;

/** Reads an inbox as its owner, and stamps as delivered exactly the rows that go back to the caller. */
export async function deliverInbox(input: JsonObject, call: Call, budget?: number): Promise<ListAnswer> {
  const { client, signal } = call;
  const actor = typeof input.agent_name === 'string' ? input.agent_name : undefined;
  const page = (await client.call('fetch_inbox', input, { actor, signal })) as Output<'fetch_inbox'>;
  const { rows, notes } = fitPage(page, pagingOf(page, input), call, budget);
  if (page.newest_unread) notes.newest_unread = shrink(page.newest_unread, NEWEST_UNREAD_CHARACTERS);

  const message_ids = rows.filter((row) => row.delivered_ts === null).map((row) => row.id);
  if (message_ids.length === 0) return { rows, notes };
  signal?.throwIfAborted();
  const { project_key, agent_name } = input;
  try {
    await client.call('update_receipts', { project_key, agent_name, message_ids, state: 'delivered' }, { signal });
  } catch (error) {
    // Showing mail twice is better than withholding it.
    notes.warnings = [
      `This mail will be shown as new again: it could not be stamped (${describeRefusal(error).code}).`,
    ];
  }
  return { rows, notes };
}

function pagingOf({ order }: Output<'fetch_inbox'>, input: JsonObject): Paging {
  if (order === 'newest_first') return BEFORE_ID;
  const hasCursor = input.after_id !== undefined || input.since_ts !== undefined;
  return hasCursor ? AFTER_ID : { next: ({ id }) => `new_only true and after_id ${id}` };
}
