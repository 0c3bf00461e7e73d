import { AgentMailError, EVENT_STREAM_PATH, fillPath, type ProjectEvent } from '@agent-mail/protocol';
import { baseUrlOf, type HttpOptions, httpTransport } from './http-transport.ts';
import { pause } from './pause.ts';
import { openSocket, type StreamSocket } from './socket.ts';

export interface FollowOptions extends HttpOptions {
  project_key: string;
  /** The cursor to start after; 0 is the whole history. */
  after?: number;
  signal?: AbortSignal;
  onConnection?(state: 'open' | 'lost'): void;
}

/** With this many events unconsumed the socket is closed, and opened again when the consumer has caught up. */
const MOST_BUFFERED = 10_000;
const LONGEST_BACKOFF_MS = 3000;
/** A quiet stream is checked this often, since a link that has gone silent never closes. */
const QUIET_MS = 20_000;

/** The events of one connection. It ends when the connection does, or when `isBehind` finds that it has died. */
async function* receive(socket: StreamSocket, options: FollowOptions, isBehind: () => Promise<boolean>) {
  const buffered: ProjectEvent[] = [];
  let open = true;
  let wake = () => {};
  const end = () => {
    open = false;
    wake();
  };
  socket.onopen = () => options.onConnection?.('open');
  socket.onclose = end;
  socket.onerror = end;
  socket.onmessage = ({ data }) => {
    if (!open) return;
    if (buffered.push(JSON.parse(String(data))) >= MOST_BUFFERED) {
      end();
      socket.close();
    }
    wake();
  };
  options.signal?.addEventListener('abort', end);
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    while ((open || buffered.length > 0) && !options.signal?.aborted) {
      const event = buffered.shift();
      if (event) {
        yield event;
        continue;
      }
      const quiet = await new Promise<boolean>((resolve) => {
        wake = () => resolve(false);
        timer = setTimeout(resolve, QUIET_MS, true);
      });
      clearTimeout(timer);
      if (quiet && (await isBehind()) && buffered.length === 0) return;
    }
  } finally {
    options.signal?.removeEventListener('abort', end);
    socket.close();
  }
}

/**
 * A project's events, each once and in order, history first. It reconnects by itself and resumes by cursor. It ends
 * when the signal is aborted, and throws only what no retry can mend, such as an unknown project or a bad cursor.
 */
export async function* followEvents(options: FollowOptions): AsyncGenerator<ProjectEvent, void> {
  const { project_key, signal, token } = options;
  const call = httpTransport(options);
  const address =
    baseUrlOf(options.url).replace(/^http/, 'ws') + fillPath(EVENT_STREAM_PATH, () => encodeURIComponent(project_key));
  let cursor = options.after ?? 0;

  // A browser's WebSocket never says why it was refused, so the same question goes over HTTP.
  async function isBehind(): Promise<boolean> {
    try {
      const input = { project_key, after: cursor, limit: 1 };
      const page = await call('read_events', input, { signal: AbortSignal.timeout(QUIET_MS / 4) });
      return (page as { events: unknown[] }).events.length > 0;
    } catch (error) {
      if (error instanceof AgentMailError && error.status < 429) throw error;
      return true;
    }
  }

  let failures = 0;
  const onConnection = (state: 'open' | 'lost') => {
    failures = state === 'open' ? 0 : failures + 1;
    options.onConnection?.(state);
  };
  while (!signal?.aborted) {
    const socket = await openSocket(`${address}?after=${cursor}`, token ? [`bearer.${token}`] : []);
    for await (const event of receive(socket, { ...options, onConnection }, isBehind)) {
      cursor = event.cursor;
      yield event;
    }
    if (signal?.aborted) return;
    onConnection('lost');
    await isBehind();
    await pause(Math.min(50 * 2 ** failures, LONGEST_BACKOFF_MS) * (0.5 + Math.random() / 2), signal);
  }
}
