/** The server's timeouts and intervals. Tests shorten them, so that none has to wait for real seconds. */
export const DEFAULT_TIMINGS = {
  /** Between sweeps. It leaves room for a busy line within the two seconds in which an expiry is to be announced. */
  sweepMs: 500,
  /** For a worker that was mailed about a ready task to claim it, before the next is told. A host wakes and takes a turn. */
  offerAnswerMs: 30_000,
  /** For one claim to look through ready tasks whose files are held, not counting its waits in line. */
  claimSearchMs: 10_000,
  /** Between removals of old idempotency keys. */
  forgetKeysMs: 5000,
  /** Between checks for a deleted project whose rows are not all removed. */
  finishDeletionsMs: 5000,
  /** Between checks that the tokens of open waits and streams are still valid. */
  revocationCheckMs: 500,
  /** How long a project's key is cached, and so how soon a change made through another server shows. */
  projectCacheMs: 1000,
  /** How long an unchanged project's `needs_you` is kept, and so how late it shows what time alone brings about. */
  needsYouCacheMs: 60_000,
  /** How long after noting where an agent works the same is not noted again. */
  workplaceQuietMs: 10_000,
  /** A write that has stood in line this long is turned away, since its caller is about to give up on it. */
  longestInLineMs: 10_000,

  /** A notification waits this long for others to go with. */
  notifyGatherMs: 2000,
  /** Between a delivered post and the next. It keeps within the rates that Slack and ntfy allow. */
  notifyRestMs: 10_000,
  /** For the receiver to answer. A post whose server has died is taken over after twice this. */
  notifyAnswerMs: 15_000,
  /** Before a post's first retry. Each further pause is twice as long, up to the next figure. */
  notifyRetryMs: 1000,
  notifyLongestRetryMs: 300_000,
  /** How long a post is tried, and how long a notification waits for one. */
  notifyKeptMs: 24 * 3600_000,
  /** Between removals of those that are older. */
  notifyExpiryMs: 5000,

  /** For a caller to finish sending a request's body. */
  requestBodyMs: 30_000,
  /** For the answers that are under way when the server stops. */
  drainMs: 10_000,

  // The next four rise in this order. A server that hangs or is cut off then loses its project's lock before those who
  // wait for the lock give up, and Postgres gives up on a statement before the driver does.
  idleTransactionMs: 5000,
  lockWaitMs: 8000,
  statementMs: 9000,
  driverQueryMs: 10_000,
  /** For Postgres to answer the request to cancel a query. */
  cancelMs: 2000,
  connectMs: 5000,
  /** Between renewals of the pool's connections while the database refuses writes. */
  reconnectGapMs: 1000,
  /** For a connection of the pool to come free. */
  poolWaitMs: 5000,
  /** Between checks that the connection on which other servers' notices arrive still works. */
  listenerProbeMs: 5000,

  /** Between tries to start a crashed embedded database. Each blocks the server for about a second. */
  embeddedRestartGapMs: 3000,
  /** Between checks whether the embedded database needs a vacuum or a checkpoint. */
  embeddedMaintenanceMs: 10_000,
  /** Between notes that the embedded server is awake. A gap is measured to within this. */
  awakeMs: 500,
  /** A longer time between two notes is a gap, in which the server was asleep, down or too busy to answer. */
  shortestGapMs: 2000,
};

export type Timings = typeof DEFAULT_TIMINGS;
