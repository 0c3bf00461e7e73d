import { CommandError } from '../exit-codes.ts';
import { fromNow } from '../output/phrases.ts';
import { print, warn } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { HEADER_COLUMNS, messageText, transcript } from './message-text.ts';
import { allPages, type CommonOptions, openSession } from './session.ts';

interface ListOptions extends CommonOptions {
  limit?: number;
  before?: number;
}

async function listThreads(options: ListOptions): Promise<void> {
  const { client, project_key, show } = await openSession(options);
  const page = await client.list_threads({ project_key, limit: options.limit, before_id: options.before });
  show(page, ({ items, has_more }) => {
    printTable(
      items,
      {
        THREAD: ({ thread_id }) => thread_id,
        MESSAGES: ({ message_count }) => message_count,
        LAST: ({ last_ts }) => fromNow(last_ts),
        SUBJECT: ({ subject }) => subject,
      },
      'No threads. Start one with: agent-mail send all "Hello"',
    );
    if (has_more) warn(`There is more: repeat with --before ${items.at(-1)?.last_message_id}.`);
  });
}

export async function runThread(asked: string | undefined, options: ListOptions & { markdown?: boolean }) {
  if (asked === undefined) {
    if (options.markdown) throw new CommandError('--markdown needs a thread. "agent-mail thread" lists them.');
    return listThreads(options);
  }
  const { client, project_key, show } = await openSession(options);
  const { limit, before: before_id } = options;
  const { meant_thread_id, warnings } = await client.read_thread({ project_key, thread_id: asked, limit: 1 });
  // A program reads no warning, so it gets only the thread that it names.
  const thread_id = (!options.json && meant_thread_id) || asked;
  const page = await (limit === undefined && before_id === undefined
    ? allPages((from) => client.read_thread({ project_key, thread_id, ...from }))
    : client.read_thread({ project_key, thread_id, limit, before_id: before_id ?? Number.MAX_SAFE_INTEGER }));
  show({ ...page, meant_thread_id, warnings }, ({ items, has_more }) => {
    if (options.markdown) print(transcript(thread_id, items));
    else
      print(items.map(messageText).join('\n') || 'No messages in that thread. "agent-mail thread" lists the threads.');
    if (has_more) warn(`There is more: repeat with --before ${items[0]?.id}.`);
  });
}

export async function runSearch(words: string[], options: ListOptions): Promise<void> {
  const { client, project_key, show } = await openSession(options);
  const query = words.join(' ');
  const page = await client.search_messages({ project_key, query, limit: options.limit, before_id: options.before });
  show(page, ({ items, has_more }) => {
    printTable(
      items,
      {
        ...HEADER_COLUMNS,
        MATCH: ({ subject, snippet }) => (snippet.startsWith(subject) ? snippet : `${subject}: ${snippet}`),
      },
      'No message matches.',
    );
    if (has_more) warn(`There is more: repeat with --before ${items.at(-1)?.id}.`);
  });
}
