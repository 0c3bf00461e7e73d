import { createStore, useStore } from './store.ts';

const ticks = createStore(0);
setInterval(() => ticks.set(ticks.get() + 1), 5000);

/** The time, in a component that is drawn again as time goes by. */
export function useNow(): number {
  useStore(ticks);
  return Date.now();
}
