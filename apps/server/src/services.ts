import { HUMAN } from '@agent-mail/protocol';
import { Revocations } from './access/revocations.ts';
import { insertAgent } from './agents/queries.ts';
import type { AgentHooks } from './agents/register.ts';
import { Workplaces } from './checkouts/workplaces.ts';
import type { Database } from './db/database.ts';
import { EventFeed } from './events/feed.ts';
import { Writer } from './events/writer.ts';
import type { Log } from './log.ts';
import { SendBatches } from './mail/send.ts';
import { Notifier, type NotifierSettings } from './notifications/notifier.ts';
import { recordNotifications } from './notifications/record.ts';
import { type Bounds, DEFAULT_BOUNDS } from './overload.ts';
import { NeedsYouCounts } from './oversight/needs-you.ts';
import type { CoreServices } from './projects/call.ts';
import type { ProjectHooks } from './projects/ensure.ts';
import { ProjectFinder } from './projects/finder.ts';
import { renewLeases } from './tasks/leases.ts';
import { noteAvailable } from './tasks/seekers.ts';
import { DEFAULT_TIMINGS, type Timings } from './timings.ts';

export interface Settings extends NotifierSettings {
  /** Whether callers need tokens. Any host beyond loopback implies it. */
  auth?: boolean;
  bounds?: Partial<Bounds>;
  timings?: Partial<Timings>;
  /** How long an agent may be silent before it is stale. */
  staleSeconds?: number;
  /** An agent's calls within this long of each other are noted once. By default a tenth of the shortest lease. */
  activityQuietMs?: number;
  /** How often to look for events whose notification was lost. */
  pollMs?: number;
}

/** All the parts of a running server. */
export interface Services extends CoreServices, ProjectHooks, AgentHooks {
  sends: SendBatches;
  workplaces: Workplaces;
  needsYou: NeedsYouCounts;
  notifier: Notifier;
  revocations: Revocations;
  bounds: Bounds;
  timings: Timings;
  activityQuietMs: number;
}

export const timingsOf = (settings: Settings): Timings => ({ ...DEFAULT_TIMINGS, ...settings.timings });

export function createServices(
  db: Database,
  settings: Settings,
  log: Log,
  notifier = new Notifier(settings, timingsOf(settings)),
): Services {
  // With no notifications to rely on, the poll is all that wakes a waiter on another server.
  const feed = new EventFeed(
    db,
    settings.pollMs ?? (db.engine.name === 'postgres' && !db.engine.peers ? 200 : 1000),
    log,
  );
  const bounds = { ...DEFAULT_BOUNDS, ...settings.bounds };
  const timings = timingsOf(settings);
  const writer = new Writer(
    db,
    feed,
    bounds.writersPerProject,
    timings.longestInLineMs,
    notifier.receiver && recordNotifications,
  );
  const workplaces = new Workplaces(timings.workplaceQuietMs);
  const { staleSeconds = 300 } = settings;
  return {
    db,
    feed,
    writer,
    sends: new SendBatches(writer, staleSeconds),
    log,
    workplaces,
    needsYou: new NeedsYouCounts(timings.needsYouCacheMs),
    notifier,
    revocations: new Revocations(db, timings.revocationCheckMs),
    bounds,
    timings,
    projects: new ProjectFinder(db, !settings.auth, timings.projectCacheMs),
    staleSeconds,
    activityQuietMs: settings.activityQuietMs ?? 100,
    onProjectCreated: (tx) => insertAgent(tx, HUMAN),
    onAgentRegisteredAgain(tx, agent) {
      renewLeases(tx, agent);
      noteAvailable(tx, [agent.name]);
    },
    afterRegistration: (call, agentName, projectKey) => workplaces.note(call, agentName, projectKey),
  };
}
