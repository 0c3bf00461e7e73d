export const LIMITS = {
  requestBytes: 2 * 1024 * 1024,
  jsonDepth: 32,
  bodyBytes: 256 * 1024,
  subjectCharacters: 500,
  idCharacters: 200,
  projectKeyCharacters: 1024,
  noteCharacters: 4000,
  countedMessages: 10_000,
  recipients: 500,
  patterns: 1000,
  /** The other names that symlinks give to one call's paths. */
  links: 8000,
  checkedFiles: 20_000,
  ids: 1000,
  /** In one `create_tasks`: its tasks, and the dependencies and the paths of them all. */
  newTasks: 1000,
  newDependencies: 10_000,
  newPaths: 10_000,
  /** Followed from task to task in one call, to find a circle or a task that has failed. */
  followedDependencies: 25_000,
  /** Followed the other way to find a circle, which is tried first. */
  followedDependents: 500,
  /** The paths of one page of tasks whose holders are looked up. */
  explainedPaths: 5000,
  /** In one search of tasks. */
  taskQueryWords: 8,
  /** Listed by one `read_task`. */
  attempts: 100,
  /** The longest that a task which was sent back is kept for its last owner. */
  returnSeconds: 900,
  roots: 100,
  options: 20,
  /** Reported checkouts in a project, and so also in one report. */
  checkouts: 200,
  /** In each of a checkout's lists of files. */
  reportedFiles: 1000,
  mergeConflicts: 500,
  /** The handed-over commits that are followed until they are merged. */
  followedCommits: 200,
  /** Shown for one conflict, or one piece of unmerged work. */
  shownFiles: 50,
  /** Listed in a project's status. */
  unmergedTasks: 50,
  /** How long an automatic reservation outlasts its agent's last tool call. */
  automaticSeconds: 600,
  /** Waits and `notify` requests in the queue. */
  requestsPerAgent: 100,
  /** The oldest requests of a project that one look at its queue takes in. */
  requestsRead: 5000,
  /** The reservations in its way that one request keeps track of, oldest first. */
  blockers: 1000,
  /** Named as being ahead of a request, or as those that it waits for. */
  shownWaiters: 50,
  /** For a waiter that has been woken to take its files. */
  turnSeconds: 2,
  /** A wait that is repeated within this time keeps its place. */
  keptPlaceSeconds: 120,
  /** The longest that a wait holds later requests back. */
  holdBackSeconds: 120,
  notifySeconds: 24 * 3600,
  /** How long a cycle stands before it is announced. */
  deadlockSeconds: 60,
  /** Undelivered in one project, and folded into one post. */
  notifications: 1000,
  /** Those of a post that it spells out. */
  listedNotifications: 100,
  page: 500,
  /** The latest requests that `list_shutdowns` looks at. */
  shutdownsListed: 100,
  /** A report looks back through this many of each. */
  reportedEvents: 500_000,
  reportedAttempts: 5000,
  /** Named by the event of a wait that has ended. */
  waitedPaths: 3,
  /** In a page of projects that have their `needs_you` counts. */
  countedProjects: 100,
  leaseSeconds: 7 * 24 * 3600,
  /** Hosts give up on a tool call at 60 seconds. */
  waitSeconds: 50,
  /** In bytes for hosts, and in characters for programs. */
  toolResultSize: 40_000,
  briefResultBytes: 16_000,
} as const;

export const DEFAULT_PRIORITY = 2;
export const DEFAULT_PORT = 8765;
export const DEFAULT_URL = `http://127.0.0.1:${DEFAULT_PORT}`;

export const NOTIFY_FORMATS = ['json', 'slack', 'ntfy'] as const;
export type NotifyFormat = (typeof NOTIFY_FORMATS)[number];

export const ACTOR_HEADER = 'agent-mail-actor';
export const CHECKOUT_HEADER = 'agent-mail-checkout';
export const IDEMPOTENCY_HEADER = 'idempotency-key';

/** The WebSocket close codes of the event stream. Unless it was refused, a reader resumes from its last cursor. */
export const STREAM_CLOSE = { serverStopping: 1001, refused: 1008, tryAgain: 1013 } as const;
