import { HUMAN } from '@agent-mail/protocol';
import { insertAgent } from './agents/roster.ts';
import type { Services } from './call.ts';
import type { Database } from './db/database.ts';
import { EventFeed } from './events/feed.ts';
import { Writer } from './events/writer.ts';
import type { Log } from './log.ts';
import { ProjectFinder } from './projects/finder.ts';
import { renewLeases } from './tasks/leases.ts';

export interface Settings {
  /** How long an agent may be silent before it is stale. */
  staleSeconds?: number;
  /** An agent's calls within this long of each other are noted once. By default a tenth of the shortest lease. */
  activityQuietMs?: number;
  /** How often to look for events whose notification was lost. */
  pollMs?: number;
}

export function createServices(db: Database, settings: Settings, log: Log): Services {
  // With no notifications to rely on, the poll is all that wakes a waiter on another server.
  const feed = new EventFeed(
    db,
    settings.pollMs ?? (db.engine.name === 'postgres' && !db.engine.peers ? 200 : 1000),
    log,
  );
  return {
    db,
    feed,
    writer: new Writer(db, feed),
    projects: new ProjectFinder(db, true),
    staleSeconds: settings.staleSeconds ?? 300,
    activityQuietMs: settings.activityQuietMs ?? 100,
    hooks: { projectCreated: (tx) => insertAgent(tx, HUMAN), agentRegisteredAgain: renewLeases },
  };
}
