import { createStore, type Store } from './store.ts';

const PREFIX = 'agent-mail:';
const stores = new Map<string, Store<string>>();

addEventListener('storage', ({ key, newValue }) => {
  if (key?.startsWith(PREFIX)) stores.get(key.slice(PREFIX.length))?.set(newValue ?? '');
});

/** Storage can be blocked or full. The text then lasts as long as the page. */
function withStorage<Result>(work: (storage: Storage) => Result): Result | undefined {
  try {
    return work(localStorage);
  } catch {
    return undefined;
  }
}

/** A text that survives a reload and is shared between tabs. Empty means not set. */
export function savedText(name: string): Store<string> {
  const key = PREFIX + name;
  const store = stores.get(name) ?? createStore(withStorage((storage) => storage.getItem(key)) ?? '');
  stores.set(name, store);
  return {
    ...store,
    set(text) {
      withStorage((storage) => (text ? storage.setItem(key, text) : storage.removeItem(key)));
      store.set(text);
    },
  };
}
