import type { Page } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import type { Call, ListAnswer } from '../tool.ts';
import { type Cap, capFor, withRoom } from './cap.ts';
import { present } from './present.ts';
import { shrink } from './shrink.ts';

export interface Paging {
  /** What to pass for the next page, given the last row that was kept. */
  next(edge: JsonObject): string;
  /** The page is read from its end, so rows are dropped from its start. */
  backwards?: boolean;
}

export const AFTER_ID: Paging = { next: ({ id }) => `after_id ${id}` };
export const BEFORE_ID: Paging = { next: ({ id }) => `before_id ${id}` };

/** The first rows that fit whole. When not even one does, that one shortened, so that paging always moves on. */
export function fitRows(all: JsonObject[], call: Call, cap: Cap): { rows: JsonObject[]; truncated: boolean } {
  const rows: JsonObject[] = [];
  let room = cap.room;
  for (const row of all) {
    const shown = present(row, call);
    room -= cap.sizeOf(shown) + 1;
    if (room < 0) return { rows: rows.length > 0 ? rows : [shrink(shown, cap)], truncated: true };
    rows.push(shown);
  }
  return { rows, truncated: false };
}

export function fitPage(
  page: Page<JsonObject> & { warnings?: string[] },
  paging: Paging,
  call: Call,
  cap = capFor(call),
): ListAnswer {
  const inOrder = paging.backwards ? page.items.toReversed() : page.items;
  const room = cap.room - (page.warnings ? cap.sizeOf(page.warnings) : 0);
  const { rows, truncated } = fitRows(inOrder, call, withRoom(cap, room));
  const edge = inOrder[rows.length - 1];
  const hasMore = page.has_more || rows.length < page.items.length;
  return {
    rows: paging.backwards ? rows.toReversed() : rows,
    notes: {
      has_more: hasMore,
      ...(hasMore && edge && { next_page: `Call again with ${paging.next(edge)}.` }),
      ...(truncated && { truncated }),
      ...(page.warnings && { warnings: page.warnings }),
    },
  };
}
