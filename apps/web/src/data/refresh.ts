import type { ProjectEvent } from '@agent-mail/protocol';
import { cache, keyOf, type Topic } from './cache.ts';
import { markOutdated } from './newest-first.ts';

const LEAST_REST_MS = 400;

const MAIL: Topic[] = ['threads', 'search', 'thread', 'human-mail', 'shutdowns', 'waits', 'status'];
const RECEIPTS: Topic[] = ['thread', 'human-mail', 'status'];
/** Registering, reserving and claiming also place an agent in a checkout. */
const WORK: Topic[] = ['reservations', 'waits', 'tasks', 'checkouts', 'status'];
export const EVERYTHING: Topic[] = [...new Set<Topic>([...MAIL, ...WORK, 'agents', 'message'])];

/** By an event's type, or else by the part before its dot. */
const TOPICS: Record<string, Topic[]> = {
  'message.sent': MAIL,
  'message.read': RECEIPTS,
  'message.acknowledged': RECEIPTS,
  question: [...RECEIPTS, 'waits'],
  shutdown: [...RECEIPTS, 'shutdowns'],
  // Entering and leaving `hil` moves the expiry of a task's lease.
  agent: ['agents', ...WORK],
  reservation: WORK,
  lock: ['waits', 'status'],
  request: ['waits', 'status'],
  task: WORK,
  checkout: ['checkouts', 'tasks', 'status'],
};

const due = new Map<string, Set<Topic>>();
let running = false;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function refreshTopic(project_key: string, topic: Topic): Promise<void> {
  const queryKey = keyOf(project_key, topic);
  // A read that is under way may have started before the change.
  const underWay = cache.getQueryCache().findAll({ queryKey, fetchStatus: 'fetching' });
  await Promise.allSettled(underWay.map(({ promise }) => promise));
  await cache.invalidateQueries({ queryKey });
}

/** One round at a time, with a rest that grows with its cost, so a storm of events is not a storm of reads. */
async function run(): Promise<void> {
  running = true;
  while (due.size > 0) {
    const started = performance.now();
    const round = [...due].flatMap(([key, topics]) => [...topics].map((topic) => refreshTopic(key, topic)));
    due.clear();
    await Promise.all(round);
    await sleep(Math.min(Math.max(LEAST_REST_MS, 2 * (performance.now() - started)), 3000));
  }
  running = false;
}

export function refresh(project_key: string, topics: Topic[]): void {
  due.set(project_key, new Set([...(due.get(project_key) ?? []), ...topics]));
  if (!running) void run();
}

/** For when old rows may have changed or gone too, as after a redaction or a prune. */
export function refreshHistory(project_key: string): void {
  for (const topic of ['threads', 'search', 'thread', 'human-mail'] as const) markOutdated(keyOf(project_key, topic));
  refresh(project_key, EVERYTHING);
}

export function refreshFor(project_key: string, { type }: ProjectEvent): void {
  const topics = TOPICS[type] ?? TOPICS[type.split('.')[0] ?? ''];
  if (topics) refresh(project_key, topics);
  else refreshHistory(project_key);
}
