import type { Output } from '@agent-mail/protocol';
import { api } from '../data/api.ts';
import { keyOf } from '../data/cache.ts';
import { BY_ID } from '../data/merge-pages.ts';
import { useNewestFirst } from '../data/newest-first.ts';
import { useProject } from '../data/project.ts';
import { useRoute } from '../state/navigation.ts';
import { idFrom } from '../state/routes.ts';
import { ImportanceBadge } from '../ui/badge.tsx';
import { Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { Legend } from '../ui/legend.tsx';
import { When } from '../ui/time.tsx';
import { LiveList } from './live-list.tsx';
import { ThreadTag } from './thread-tag.tsx';

type Found = Output<'search_messages'>['items'][number];

const OPERATORS = [
  ['"exact phrase"', 'these words in this order'],
  ['-word', 'without this word'],
  ['this OR that', 'either word'],
  ['from:name', 'sent by'],
  ['to:name', 'sent to'],
  ['thread:id', 'in a thread'],
  ['topic:name', 'with a topic'],
];

/** Marks the words of the query in a text. */
function Marked({ text, query }: { text: string; query: string }) {
  const words = query.replace(/(^|\s)(-\S+|(from|to|thread|topic):\S+|OR(?=\s))/g, ' ').match(/[\p{L}\p{N}]+/gu);
  if (!words) return text;
  const parts = text.split(new RegExp(`(${words.sort((a, b) => b.length - a.length).join('|')})`, 'iu'));
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have nothing but their places
  return parts.map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part));
}

export function SearchResults({ text }: { text: string }) {
  const { project_key, path } = useProject();
  const open = idFrom(useRoute().query.get('m'));
  const { query, loadMore } = useNewestFirst<Found>(
    keyOf(project_key, 'search', text),
    (range) => api.search_messages({ project_key, query: text, ...range }),
    BY_ID,
  );

  if (!query.data) return <Pending query={query} />;
  if (query.data.items.length === 0) {
    return (
      <Empty title="No message matches">
        <Legend tag="code" meanings={OPERATORS} />
      </Empty>
    );
  }
  return (
    <LiveList<Found>
      label="Search results"
      page={query.data}
      ordering={BY_ID}
      loadMore={loadMore}
      addressOf={({ thread_id, id }) => path('threads', thread_id, { q: text, m: id })}
      isOpen={({ id }) => id === open}
    >
      {(found) => (
        <>
          <span className="row-line">
            <span className="subject" dir="auto">
              <Marked text={found.subject} query={text} />
            </span>
            <When ts={found.created_ts} />
          </span>
          <span className="row-line minor">
            <span className="one-line grow">{found.from}</span>
            <ImportanceBadge importance={found.importance} />
            <ThreadTag id={found.thread_id} />
          </span>
          <span className="snippet" dir="auto">
            <Marked text={found.snippet} query={text} />
          </span>
        </>
      )}
    </LiveList>
  );
}
