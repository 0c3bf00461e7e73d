export const VIEWS = [
  'threads',
  'needs-you',
  'agents',
  'files',
  'waits',
  'branches',
  'tasks',
  'report',
  'compose',
] as const;
export type View = (typeof VIEWS)[number];

export interface Route {
  /** Absent at `/`. */
  slug?: string;
  /** Absent when the address names no view that exists. */
  view?: View;
  /** The open thread or task. */
  item?: string;
  query: URLSearchParams;
}

export type Query = Record<string, string | number | undefined>;

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function parseRoute(address: string): Route {
  const { pathname, searchParams } = new URL(address);
  const [, , slug, view, ...rest] = pathname.replace(/\/$/, '').split('/').map(decode);
  return {
    slug,
    view: VIEWS.find((name) => name === (view ?? 'threads')),
    // A person who types `feat/login` into the address bar does not encode its slash.
    item: rest.join('/') || undefined,
    query: searchParams,
  };
}

export function pathTo(slug: string, view: View, item?: string | number, query: Query = {}): string {
  const segments = ['p', slug, view, ...(item === undefined ? [] : [item])];
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `/${segments.map(encodeURIComponent).join('/')}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

/** An id from an address, which may hold anything. */
export function idFrom(text: string | null | undefined): number | undefined {
  return text && /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined;
}
