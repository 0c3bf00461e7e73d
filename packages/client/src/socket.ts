/** What the stream needs of a WebSocket, which the browser's and the `ws` package's both offer. */
export interface StreamSocket {
  onopen: (() => void) | null;
  onclose: (() => void) | null;
  onerror: (() => void) | null;
  onmessage: ((event: { data: unknown }) => void) | null;
  close(): void;
}

type SocketClass = new (url: string, protocols: string[]) => StreamSocket;

export async function openSocket(url: string, protocols: string[]): Promise<StreamSocket> {
  // Node has had a WebSocket of its own only since 22.
  const Socket = (globalThis as { WebSocket?: unknown }).WebSocket ?? (await import('ws')).default;
  return new (Socket as SocketClass)(url, protocols);
}
