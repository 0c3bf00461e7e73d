import type { ProjectEvent } from '@agent-mail/protocol';
import type { Session } from '../db/session.ts';
import type { EventFeed } from './feed.ts';
import { readEventPage } from './read.ts';

const PAGE = 200;

/**
 * The events after a cursor, history first and then live, until the signal or the server stops it. The next page is
 * read only when the last has been taken, so a slow consumer costs one page of memory.
 */
export async function* followEvents(
  { db, feed }: { db: Session; feed: EventFeed },
  projectId: number,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<ProjectEvent[]> {
  const subscription = await feed.subscribe(projectId, () => true);
  signal.addEventListener('abort', subscription.wake);
  try {
    let cursor = after;
    while (!signal.aborted && !feed.stopping) {
      const page = await readEventPage(db, projectId, { after: cursor, limit: PAGE });
      if (page.events.length > 0) yield page.events;
      cursor = page.next_cursor;
      if (!page.has_more) await subscription.next();
    }
  } finally {
    subscription.close();
  }
}
