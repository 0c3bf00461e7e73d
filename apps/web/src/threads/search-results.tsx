import type { Output } from '@agent-mail/protocol';
import { useMemo, useState } from 'react';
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
import { Marked } from '../ui/marked.tsx';
import { When } from '../ui/time.tsx';
import { LiveList } from './live-list.tsx';
import { soughtBy } from './sought.ts';
import { ThreadTag } from './thread-tag.tsx';

type Found = Output<'search_messages'>['items'][number];

const OPERATORS = [
  ['"exact phrase"', 'these words in this order'],
  ['-word', 'without this word'],
  ['this OR that', 'either word'],
  ['from:name', 'sent by'],
  ['to:name', 'sent to'],
  ['subject:word', 'in the subject'],
  ['thread:id', 'in a thread'],
  ['topic:name', 'with a topic'],
];

export function SearchResults({ text }: { text: string }) {
  const { project_key, path } = useProject();
  const sought = useMemo(() => soughtBy(text), [text]);
  const open = idFrom(useRoute().query.get('m'));
  const [warnings, setWarnings] = useState<string[]>();
  const { query, loadMore } = useNewestFirst<Found>(
    keyOf(project_key, 'search', text),
    async (range) => {
      const page = await api.search_messages({ project_key, query: text, ...range });
      if (range.before_id === undefined) setWarnings(page.warnings);
      return page;
    },
    BY_ID,
  );

  if (!query.data) return <Pending query={query} />;
  const warning = warnings && (
    <p className="verdict tone-warn" role="status">
      {warnings.join(' ')}
    </p>
  );
  if (query.data.items.length === 0) {
    return (
      <Empty title="No message matches">
        {warning}
        <Legend tag="code" meanings={OPERATORS} />
      </Empty>
    );
  }
  return (
    <>
      {warning}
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
                <Marked text={found.subject} sought={sought} />
              </span>
              <When ts={found.created_ts} />
            </span>
            <span className="row-line minor">
              <span className="one-line grow">{found.from}</span>
              <ImportanceBadge importance={found.importance} />
              <ThreadTag id={found.thread_id} />
            </span>
            <span className="snippet" dir="auto">
              <Marked text={found.snippet} sought={sought} />
            </span>
          </>
        )}
      </LiveList>
    </>
  );
}
