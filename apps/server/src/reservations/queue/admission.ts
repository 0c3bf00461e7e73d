/** The one rule for who may be granted what, for reservations, edits, locks and task claims alike. */

import type { ProjectWrite } from '../../events/project-write.ts';
import type { NestedProject } from '../../projects/nested.ts';
import { type Clash, clashesWith, type HeldRow, type ReservationRequest } from '../conflicts.ts';
import { selectLiveThatMayOverlap } from '../queries.ts';
import { lockAndSelectRivals } from '../rivals.ts';
import type { RequestRow } from '../tables.ts';
import { Keepers } from './keepers.ts';
import { hasTurn, isAnyWaitOpenNear, keyOf, selectRequestsOf } from './requests.ts';
import { reviewDue } from './review.ts';

export interface Admission {
  live: HeldRow[];
  /** What is in the request's way: reservations, or if there are none, a wait that comes first. */
  clashesOf(request: ReservationRequest): Promise<Clash[]>;
}

interface Scope {
  /** Of all the requests that will be judged. */
  anchors: string[];
  nested?: NestedProject[];
  isLock?: boolean;
  /** In place of `clashesWith`, for the reservations. */
  compare?: typeof clashesWith;
}

/** It takes one round trip, and more only where somebody waits nearby. */
export async function loadAdmission(
  tx: ProjectWrite,
  { anchors, nested = [], isLock, compare = clashesWith }: Scope,
): Promise<Admission> {
  if (anchors.length === 0) return { live: [], clashesOf: async () => [] };
  const [live, isAwaited] = await Promise.all([
    isLock
      ? selectLiveThatMayOverlap(tx, tx.projectId, anchors, tx.now, true)
      : lockAndSelectRivals(tx, nested, anchors),
    isAnyWaitOpenNear(tx, anchors),
  ]);
  let keepers: Keepers | undefined;
  let isReviewed = false;
  const queuedBy = new Map<string, RequestRow[]>();

  async function findQueued(request: ReservationRequest): Promise<RequestRow | undefined> {
    const { agentName } = request;
    const own = queuedBy.get(agentName) ?? (await selectRequestsOf(tx, tx.projectId, agentName));
    queuedBy.set(agentName, own);
    const key = keyOf(request);
    return own.find((row) => row.key === key);
  }

  async function clashesOf(request: ReservationRequest): Promise<Clash[]> {
    const clashes = await compare(request, live);
    if (clashes.length > 0 || !isAwaited) return clashes;
    // What has only just expired goes to those who wait for it, and not to whoever asks before the sweeper comes.
    if (!isReviewed) await reviewDue(tx);
    isReviewed = true;
    const queued = await findQueued(request);
    if (queued && hasTurn(queued, tx.now) && (queued.exclusive || !request.exclusive)) return [];
    keepers ??= await Keepers.load(tx, anchors);
    return keepers.clashesOf(request, queued?.id);
  }
  return { live, clashesOf };
}
