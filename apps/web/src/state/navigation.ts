import { parseRoute, type Route } from './routes.ts';
import { createStore, useStore } from './store.ts';

const route = createStore(parseRoute(location.href));
addEventListener('popstate', () => route.set(parseRoute(location.href)));

export const useRoute = (): Route => useStore(route);

export function navigate(path: string, { replace = false } = {}): void {
  const address = new URL(path, location.href).href;
  history[replace || address === location.href ? 'replaceState' : 'pushState'](null, '', address);
  route.set(parseRoute(address));
}

/** Changes one parameter of the address, without a new entry in the history. */
export function setParameter(name: string, value: string): void {
  const address = new URL(location.href);
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  navigate(address.href, { replace: true });
}
