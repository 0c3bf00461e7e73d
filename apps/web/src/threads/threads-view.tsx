import { useRoute } from '../state/navigation.ts';
import { Empty } from '../ui/empty.tsx';
import { Legend } from '../ui/legend.tsx';
import { loadedWhenShown } from '../ui/loaded-when-shown.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { SplitView } from '../ui/split-view.tsx';
import { SearchResults } from './search-results.tsx';
import { ThreadList } from './thread-list.tsx';

// It brings the Markdown parser, which is a quarter of the inbox.
const ThreadPane = loadedWhenShown(async () => (await import('./thread-pane.tsx')).ThreadPane);

const KEYS = [
  ['j', 'Next thread'],
  ['k', 'Previous thread'],
  ['/', 'Search'],
  ['r', 'Reply'],
  ['c', 'New message'],
];

function NothingOpen() {
  return (
    <Empty title="Choose a thread">
      <p>Reading here marks nothing as read for an agent.</p>
      <Legend tag="kbd" meanings={KEYS} />
    </Empty>
  );
}

export function ThreadsView() {
  const { item: threadId, query } = useRoute();
  const text = query.get('q') ?? '';
  const list = (
    <>
      <div className="list-header">
        <h1 className="unseen">Threads</h1>
        <SearchBox parameter="q" label="Search mail" hint="Search: words, from:, to:, thread:" />
      </div>
      {text.trim() ? <SearchResults key={text} text={text} /> : <ThreadList />}
    </>
  );
  return (
    <SplitView list={list} isOpen={threadId !== undefined}>
      {threadId === undefined ? <NothingOpen /> : <ThreadPane key={threadId} threadId={threadId} />}
    </SplitView>
  );
}
