/** Delivers posts in the background, at least once each. It holds no lock and no connection while the receiver answers. */
import { AgentMailError } from '@agent-mail/protocol';
import type { Database } from '../db/database.ts';
import type { Log } from '../log.ts';
import type { ServerHandler } from '../projects/call.ts';
import { type Repeating, repeat } from '../repeat.ts';
import { StartupError } from '../startup-error.ts';
import type { Timings } from '../timings.ts';
import { contentOf, testContent } from './content.ts';
import { dropExpired, markFailed, markSent, readBacklog, selectNotificationsOf, takePost } from './outbox.ts';
import { type Failure, type NotifySettings, parseWebUrl, Receiver } from './receiver.ts';

export interface NotifierSettings {
  /** Without it nothing is recorded or posted. */
  notify?: NotifySettings;
  /** Where people reach the inbox. By default the address that the server listens on. */
  publicUrl?: string;
}

function inboxUrlOf(publicUrl: string): string {
  const url = parseWebUrl(publicUrl);
  if (url && !(url.username || url.password || url.search || url.hash))
    return `${url.origin}${url.pathname}`.replace(/\/$/, '');
  throw new StartupError(
    '--public-url must be the address of the inbox, such as https://mail.example.com, with no user, "?" or "#".',
  );
}

export class Notifier {
  readonly receiver?: Receiver;
  readonly #timings: Timings;
  readonly #stopping = new AbortController();
  #inboxUrl: string;
  #jobs: Repeating[] = [];

  /** Throws a `StartupError` for a setting that cannot work. */
  constructor({ notify, publicUrl }: NotifierSettings, timings: Timings) {
    this.receiver = notify && new Receiver(notify);
    this.#inboxUrl = publicUrl === undefined ? '' : inboxUrlOf(publicUrl);
    this.#timings = timings;
  }

  get inboxUrl(): string {
    return this.#inboxUrl;
  }

  start(db: Database, log: Log, ownUrl: string): void {
    this.#inboxUrl ||= ownUrl;
    const { receiver } = this;
    const onError = (error: unknown) =>
      log.warn({ err: error }, 'Sending notifications failed; it will be tried again');
    // Also with no receiver, since an earlier start may have had one.
    this.#jobs = [repeat(this.#timings.notifyExpiryMs, () => this.#dropExpired(db, log), onError)];
    if (receiver) this.#jobs.push(repeat(this.#timings.sweepMs, () => this.#deliverOne(db, log, receiver), onError));
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#jobs.map((job) => job.stop()));
  }

  /** Goes past the outbox, so that the caller hears at once how it went. */
  sendTest(receiver: Receiver): Promise<Failure | undefined> {
    return receiver.post(testContent(this.#inboxUrl), this.#timings.notifyAnswerMs, this.#stopping.signal);
  }

  async #dropExpired(db: Database, log: Log): Promise<void> {
    const count = await dropExpired(db, this.#timings);
    if (count > 0) log.warn({ count }, 'Notifications that could not be delivered in time were given up');
  }

  async #deliverOne(db: Database, log: Log, receiver: Receiver): Promise<void> {
    const post = await takePost(db, this.#inboxUrl, this.#timings);
    if (!post) return;
    const content = contentOf(post, await selectNotificationsOf(db, post));
    const failure = content && (await receiver.post(content, this.#timings.notifyAnswerMs, this.#stopping.signal));
    if (!failure) return markSent(db, post, this.#timings);
    if (failure.detail !== post.failure)
      log.warn({ post: post.id }, `A notification was not delivered, and will be tried again. ${failure.detail}`);
    await markFailed(db, post, failure, this.#timings);
  }
}

type WithNotifier = { notifier: Notifier };

export const readNotifications: ServerHandler<'read_notifications', WithNotifier> = async (_input, call) => ({
  format: call.notifier.receiver?.format ?? null,
  inbox_url: call.notifier.inboxUrl,
  ...(await readBacklog(call.db)),
});

export const sendTestNotification: ServerHandler<'send_test_notification', WithNotifier> = async (
  _input,
  { notifier },
) => {
  if (!notifier.receiver)
    throw new AgentMailError('not_found', 'This server has no receiver for notifications. Start it with --notify-url.');
  const failure = await notifier.sendTest(notifier.receiver);
  return { delivered: !failure, failure: failure?.detail ?? null };
};
