import { type Output, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { setEarlierAside } from '../brief/inbox.ts';
import type { JsonObject } from '../json.ts';
import { type Cap, capFor, withRoom } from '../results/cap.ts';
import { AFTER_ID, BEFORE_ID, fitPage, type Paging } from '../results/page.ts';
import { present } from '../results/present.ts';
import { describeRefusal } from '../results/render.ts';
import { shrink } from '../results/shrink.ts';
import type { Call, ListAnswer } from '../tool.ts';

const NEWEST_UNREAD_ROOM = 4000;

export const peeking = z.object({ peek: z.boolean().optional().describe("For another's mail: leave it new") });

/** Reads an inbox as its owner, and stamps as delivered exactly the rows that go back to the caller. */
export async function deliverInbox(sent: JsonObject, call: Call, cap: Cap = capFor(call)): Promise<ListAnswer> {
  const { client, signal } = call;
  const { peek: sentPeek, ...input } = sent;
  const { peek } = validate(peeking, { peek: sentPeek });
  const actor = typeof input.agent_name === 'string' && !peek ? input.agent_name : undefined;
  const page = (await client.call('fetch_inbox', input, { actor, signal })) as Output<'fetch_inbox'>;
  const { items, earlier } = call.isBrief ? await setEarlierAside(page, sent, call) : { ...page, earlier: undefined };

  const room = cap.room - (earlier ? cap.sizeOf(earlier) : 0);
  const { rows, notes } = fitPage({ ...page, items }, pagingOf(page, input), call, withRoom(cap, room));
  if (earlier) notes.earlier = earlier;
  // `earlier` says how to go on, unless rows were left out for size.
  if (earlier && rows.length === items.length) notes.next_page = undefined;
  if (page.newest_unread) {
    const header = call.isBrief ? present(page.newest_unread, call) : page.newest_unread;
    notes.newest_unread = shrink(header, withRoom(cap, NEWEST_UNREAD_ROOM));
  }

  const message_ids = items.slice(0, rows.length).flatMap(({ id, delivered_ts }) => (delivered_ts === null ? id : []));
  if (peek || message_ids.length === 0) return { rows, notes };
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
