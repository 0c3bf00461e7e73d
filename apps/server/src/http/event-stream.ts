import {
  AgentMailError,
  argumentsOf,
  EVENT_STREAM_PATH,
  operations,
  type ProjectEvent,
  STREAM_CLOSE,
  validate,
} from '@agent-mail/protocol';
import websocket from '@fastify/websocket';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { visibleProject } from '../access/project-access.ts';
import { followEvents } from '../events/follow.ts';
import { checkCursor } from '../events/read.ts';
import { overloaded } from '../overload.ts';
import type { Services } from '../services.ts';
import { inputOf } from './request-input.ts';
import { routeOf } from './rest-routes.ts';

export const StreamInput = operations.read_events.input.pick({ project_key: true, after: true });
const DECLARED = new Map(argumentsOf({ input: StreamInput }).map((argument) => [argument.name, argument]));

/** Resolves when the kernel has taken the last frame, or the socket has closed. */
function send(socket: WebSocket, events: ProjectEvent[]): Promise<unknown> {
  return new Promise((resolve) => {
    for (const event of events) socket.send(JSON.stringify(event), event === events.at(-1) ? resolve : undefined);
  });
}

/** A peer that has stopped reading, or has vanished, answers no ping. It loses nothing: it resumes by cursor. */
function dropWhenUnresponsive(socket: WebSocket, pingIntervalMs: number): void {
  let answered = true;
  socket.on('pong', () => {
    answered = true;
  });
  const timer = setInterval(() => {
    if (!answered) return socket.terminate();
    answered = false;
    socket.ping();
  }, pingIntervalMs);
  socket.once('close', () => clearInterval(timer));
}

async function stream(
  socket: WebSocket,
  services: Services,
  { caller, log }: FastifyRequest,
  projectId: number,
  after: number,
): Promise<void> {
  const closed = new AbortController();
  socket.once('close', () => closed.abort());
  try {
    await services.revocations.during(caller, closed.signal, async (ended = closed.signal) => {
      for await (const events of followEvents(services, projectId, after, ended)) {
        await services.revocations.check(caller);
        await send(socket, events);
      }
    });
    socket.close(STREAM_CLOSE.serverStopping, 'The server is stopping');
  } catch (error) {
    if (!(error instanceof AgentMailError)) log.error({ err: error }, 'An event stream failed');
    const { code, status } = error instanceof AgentMailError ? error : { code: 'internal', status: 500 };
    socket.close(status < 429 ? STREAM_CLOSE.refused : STREAM_CLOSE.tryAgain, code);
  }
}

/** It comes before any hook that may refuse a request, so that it closes the socket of a refused upgrade. */
export async function addWebSockets(app: FastifyInstance): Promise<void> {
  await app.register(websocket, {
    options: { maxPayload: 1024 },
    async preClose() {
      for (const socket of app.websocketServer.clients) {
        socket.close(STREAM_CLOSE.serverStopping, 'The server is stopping');
        // One that is not reading would never finish the closing handshake.
        setTimeout(() => socket.terminate(), 1000).unref();
      }
    },
  });
}

export function registerEventStream(app: FastifyInstance, services: Services, pingIntervalMs: number): void {
  const starts = new WeakMap<FastifyRequest, { projectId: number; after: number }>();
  app.route({
    method: 'GET',
    url: routeOf(EVENT_STREAM_PATH),
    // Before the upgrade, so that a refusal is an ordinary HTTP problem.
    async preHandler(request) {
      const { project_key, after } = validate(StreamInput, inputOf(request, DECLARED));
      const { id } = await visibleProject(services.projects, request.caller, project_key);
      await checkCursor(services.db, id, after);
      if (app.websocketServer.clients.size >= services.bounds.streams) throw overloaded('streams open');
      starts.set(request, { projectId: id, after });
    },
    handler() {
      throw new AgentMailError(
        'invalid_input',
        'This route is a WebSocket. Connect to it as one, or use GET …/events with wait_seconds.',
      );
    },
    wsHandler(socket, request) {
      const start = starts.get(request);
      if (!start) return socket.terminate();
      dropWhenUnresponsive(socket, pingIntervalMs);
      return stream(socket, services, request, start.projectId, start.after);
    },
  });
}
