import type { InboxMessage } from '@agent-mail/protocol';
import { EXIT } from '../exit-codes.ts';
import { print, printed, warn } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { HEADER_COLUMNS, marksOf, messageText } from './message-text.ts';
import { attemptUntil, type CommonOptions, openSession, type WaitOptions } from './session.ts';

interface InboxOptions extends CommonOptions, WaitOptions {
  unread?: boolean;
  thread?: string;
  after?: number;
  before?: number;
  limit?: number;
  full?: boolean;
  markRead?: boolean;
}

function printRows(items: InboxMessage[], whenEmpty: string): void {
  printTable(
    items,
    {
      ...HEADER_COLUMNS,
      MARKS: (message) => [...(message.read_ts ? [] : ['unread']), ...marksOf(message)].join(','),
      SUBJECT: ({ subject }) => subject,
    },
    whenEmpty,
  );
}

export async function runInbox(options: InboxOptions): Promise<void> {
  const { client, project_key, agent: agent_name, show } = await openSession(options);
  const whole = Boolean(options.full || options.wait || options.markRead);
  const filter = {
    unread_only: options.unread,
    new_only: options.wait && !options.unread && options.after === undefined,
    thread_id: options.thread,
    after_id: options.after,
    before_id: options.before,
    limit: options.limit,
    include_bodies: whole || Boolean(options.json),
  };
  let isFirstWait = true;
  const page = await attemptUntil(
    options,
    (session, wait_seconds) => session.client.fetch_inbox({ project_key, agent_name, ...filter, wait_seconds }),
    ({ items }) => items.length > 0,
    ({ warnings }) => {
      // A wait on a misspelt thread would never end.
      if (isFirstWait) warnings?.forEach(warn);
      isFirstWait = false;
    },
  );

  show(page, ({ items, has_more, order }) => {
    if (whole && items.length > 0) print(items.map(messageText).join('\n'));
    else if (options.wait) warn(`No new mail came for ${agent_name}.`);
    else printRows(items, `No mail for ${agent_name}.`);
    const flag = order === 'newest_first' ? '--before' : '--after';
    if (has_more) warn(`There is more: repeat with ${flag} ${items.at(-1)?.id}.`);
  });
  if (options.wait && page.items.length === 0) process.exitCode = EXIT.timedOut;

  if (options.markRead && page.items.length > 0 && (await printed())) {
    const message_ids = page.items.map(({ id }) => id);
    await client.update_receipts({ project_key, agent_name, message_ids, state: 'read' });
  }
}
