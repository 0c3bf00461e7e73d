import type { Message, Output } from '@agent-mail/protocol';
import { mapGivingWay } from '../../give-way.ts';
import type { Handler } from '../../projects/call.ts';
import { explainThreadId } from '../thread-ids.ts';
import { findThread, selectThreadPage } from '../threads.ts';
import { outlineOf } from './outline.ts';

const MESSAGES_READ = 200;
const EXAMPLES = 3;
/** In characters. Together they leave half of a tool result for the examples. */
const ROOM = { key_points: 12_000, action_items: 4000, files: 3000 };

/** The newest distinct entries that fit, in their order. */
function newestWithin(entries: string[], room: number): string[] {
  const kept: string[] = [];
  const seen = new Set<string>();
  let used = 0;
  for (const entry of entries.toReversed()) {
    // A heading repeats on purpose: it says what the bullets after it are.
    if (entry.startsWith('#') ? entry === kept.at(-1) : seen.has(entry)) continue;
    used += entry.length + 3;
    if (used > room) break;
    seen.add(entry);
    kept.push(entry);
  }
  return kept.reverse();
}

type Extract = Pick<Output<'summarize_thread'>['summary'], keyof typeof ROOM>;

async function extract(thread: Pick<Message, 'subject' | 'body_md'>[]): Promise<Extract> {
  const outlines = await mapGivingWay(thread, ({ subject, body_md }) => ({ subject, ...outlineOf(body_md) }));
  const points = outlines.flatMap(({ subject, points, checkboxes }) =>
    points.length + checkboxes.length > 0 ? points : [subject],
  );
  const open = new Set<string>();
  for (const { text, done } of outlines.flatMap(({ checkboxes }) => checkboxes)) {
    open.delete(text);
    if (!done) open.add(text);
  }
  return {
    key_points: newestWithin(points, ROOM.key_points),
    action_items: newestWithin([...open], ROOM.action_items),
    files: newestWithin(
      outlines.flatMap(({ files }) => files),
      ROOM.files,
    ),
  };
}

export const summarizeThread: Handler<'summarize_thread'> = async (
  { thread_id, include_examples },
  { db, project },
) => {
  const thread = await findThread(db, project.id, thread_id);
  const range = { thread_id, limit: MESSAGES_READ, before_id: (thread?.last_message_id ?? 0) + 1 };
  const { items } = await selectThreadPage(db, project.id, range);
  // Recalling notes that are not written yet is how work starts, so only a near miss is remarked on.
  const { meant_thread_id, warnings } = thread ? {} : await explainThreadId(db, project.id, thread_id);
  return {
    thread_id,
    summary: {
      participants: thread?.participants ?? [],
      total_messages: thread?.message_count ?? 0,
      ...(await extract(items)),
    },
    examples: include_examples ? items.slice(-EXAMPLES) : [],
    ...(meant_thread_id && { warnings }),
  };
};
