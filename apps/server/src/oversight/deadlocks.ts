/** Tells of the waits that will not end by themselves. Nothing is revoked: the agents or a person decide. */

import {
  type Attention,
  addSeconds,
  DEADLOCK_START,
  earlierOf,
  type Instant,
  LIMITS,
  laterOf,
} from '@agent-mail/protocol';
import { and, eq, lte } from 'drizzle-orm';
import { findAgents } from '../agents/queries.ts';
import { update } from '../db/query.ts';
import { integers, isAnyOf } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { bullets, code } from '../mail/markdown.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import type { Call } from '../projects/call.ts';
import { Graph } from '../reservations/queue/graph.ts';
import { describeCycle, wayOut } from '../reservations/queue/refusal.ts';
import { describeRequest, holdingEnd, selectNextToCheck, selectRequests } from '../reservations/queue/requests.ts';
import { reviewStored } from '../reservations/queue/review.ts';
import { deadlockGraph, loadAllWaits, loadLinksAround, type WaitLink } from '../reservations/queue/wait-links.ts';
import { requests } from '../reservations/tables.ts';

const MOST_ITEMS = 50;
/** One sweep looks at this many requests, or at fewer if they have this many blockers between them. */
const REQUESTS_AT_ONCE = 500;
const BLOCKERS_AT_ONCE = 25_000;

const ripeAt = ({ since }: WaitLink) => addSeconds(since, LIMITS.deadlockSeconds);

/** The groups of agents that have all waited for each other for a minute. */
const findRipeKnots = (links: WaitLink[], now: Instant) =>
  deadlockGraph(links.filter((link) => ripeAt(link) <= now)).knots();

const agentsOf = (links: WaitLink[]) => [...new Set(links.map(({ waiter }) => waiter))];

async function tellOf(tx: ProjectWrite, knot: WaitLink[]): Promise<void> {
  const names = agentsOf(knot);
  const supervisors = (await findAgents(tx, tx.projectId, names)).flatMap(({ supervisor }) => supervisor ?? []);
  const ids = integers(knot.map(({ request }) => request.id));
  tx.queue(
    update(requests)
      .set({ deadlock_told_ts: tx.now })
      .where(and(eq(requests.project_id, tx.projectId), isAnyOf(requests.id, ids))),
  );
  tx.emit('request.deadlocked', names[0] ?? null, { agents: names });
  const lineOf = (link: WaitLink) =>
    `${link.waiter} waits for ${describeRequest(link.request, code)} (request ${link.request.id}): ${link.holder} can ${wayOut(link, code).advice}`;
  await sendSystemMail(tx, [
    {
      to: [...names, ...supervisors],
      subject: `${DEADLOCK_START}${names.length === 1 ? 'commands of ' : ''}${names.join(', ')} wait for each other`,
      body: [
        'These requests have blocked each other for over a minute:',
        bullets([...new Set(knot.map(lineOf))]),
        'Nothing will be revoked. One agent must give up what another waits for, or withdraw its own request by passing that id to release_file_reservations.',
      ],
    },
  ]);
}

/** Any grant can close a cycle, so the sweeper looks at each request twice a minute: a long queue over many sweeps. */
export async function announceDeadlocks(tx: ProjectWrite): Promise<void> {
  if ((await selectRequests(tx, lte(requests.deadlock_check_ts, tx.now), 1)).length === 0) return;
  const some = await selectNextToCheck(tx, REQUESTS_AT_ONCE, BLOCKERS_AT_ONCE);
  const ids = some.map(({ id }) => id);
  // This stores the comparisons with the latest grants, which reads would otherwise repeat.
  const blocked = await reviewStored(tx, some);

  const links = await loadLinksAround(tx, tx.projectId, blocked, tx.now);
  const isNews = ({ request, since }: WaitLink) => (request.deadlock_told_ts ?? '') < since;
  for (const knot of findRipeKnots(links, tx.now)) if (knot.some(isNews)) await tellOf(tx, knot);

  const ripening = deadlockGraph(links).knots().flat().map(ripeAt);
  const deadlock_check_ts = ripening
    .filter((time) => time > tx.now)
    .reduce(earlierOf, addSeconds(tx.now, LIMITS.deadlockSeconds / 2));
  const isChecked = and(eq(requests.project_id, tx.projectId), isAnyOf(requests.id, integers(ids)));
  tx.queue(update(requests).set({ deadlock_check_ts }).where(isChecked));
}

function itemOf(knot: WaitLink[]): Attention[] {
  const [first] = knot;
  const cycle = first && new Graph(knot).cycleThrough(first);
  if (!cycle) return [];
  const ways = cycle.slice(0, 3).map((link) => `${link.holder} can ${wayOut(link).advice}`);
  return [
    {
      kind: 'deadlock',
      agent_name: first.waiter,
      detail: `${describeCycle(cycle)}. To end it, ${ways.join(', or ')}.`,
      since_ts: cycle.map(({ since }) => since).reduce(laterOf),
      cycle: agentsOf(cycle),
      request_id: first.request.id,
    },
  ];
}

/** The deadlocks, and the waits that have held others back for as long as they may and are still not met. */
export async function attentionOfQueue({ db, project }: Call): Promise<Attention[]> {
  const { standing, links, now = '' } = await loadAllWaits(db, project.id);
  const isStillWaiting = ({ waiting_until, left_ts }: (typeof standing)[number]) =>
    waiting_until !== null || (left_ts !== null && addSeconds(left_ts, LIMITS.keptPlaceSeconds) > now);
  const starved = standing
    .filter((row) => isStillWaiting(row) && row.holding_since !== null && (holdingEnd(row) ?? '') <= now)
    .slice(0, MOST_ITEMS)
    .map((row): Attention => {
      const holders = links.filter(({ request }) => request.id === row.id).map(({ holder }) => holder);
      return {
        kind: 'starved',
        agent_name: row.agent_name,
        detail: `Waits for ${describeRequest(row)}, which others were given after it asked: ${[...new Set(holders)].slice(0, 10).join(', ')}`,
        since_ts: row.created_ts,
        request_id: row.id,
      };
    });
  return [...findRipeKnots(links, now).slice(0, MOST_ITEMS).flatMap(itemOf), ...starved];
}
