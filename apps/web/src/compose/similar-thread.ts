import { api } from '../data/api.ts';
import { useProjectQuery } from '../data/queries.ts';

/** The thread that differs from this new one only in case, or null. */
async function findSimilar(project_key: string, thread_id: string): Promise<string | null> {
  // Search ignores case, and thread ids do not.
  const query = /^"|\s/.test(thread_id) ? `thread:"${thread_id}"` : `thread:${thread_id}`;
  const [same, alike] = await Promise.all([
    api.read_thread({ project_key, thread_id, limit: 1 }),
    api.search_messages({ project_key, query, limit: 1 }),
  ]);
  const found = alike.items[0]?.thread_id;
  return same.items.length === 0 && found?.toLowerCase() === thread_id.toLowerCase() ? found : null;
}

export const useSimilarThread = (threadId: string) =>
  useProjectQuery(['message', 'thread like', threadId], (project_key) => findSimilar(project_key, threadId), {
    enabled: threadId !== '',
  });
