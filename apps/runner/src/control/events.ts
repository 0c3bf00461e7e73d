import { setTimeout as pause } from 'node:timers/promises';
import { HOST_CAP } from '@agent-mail/mcp';
import { AgentMailError } from '@agent-mail/protocol';
import { EventLog } from '../state/event-log.ts';
import type { Runner } from './runner.ts';
import { findWorker, requireWorker } from './workers.ts';

const POLL_MS = 100;

interface Range {
  worker_id?: string;
  after: number;
  wait_sec: number;
  limit: number;
}

async function readPage(log: EventLog, after: number, limit: number, isWanted: (workerId: string) => boolean) {
  const page = { events: [] as object[], next_cursor: after, has_more: false };
  // Room is left for the page's own fields, so that no event is cut after the cursor is set.
  let room = HOST_CAP.room - 200;
  for await (const event of log.read(after)) {
    if (isWanted(event.worker_id)) {
      room -= HOST_CAP.sizeOf(event) + 1;
      if (page.events.length === limit || (room < 0 && page.events.length > 0)) return { ...page, has_more: true };
      page.events.push(event);
    }
    page.next_cursor = event.cursor;
  }
  return page;
}

export async function workerEvents(runner: Runner, range: Range, signal?: AbortSignal) {
  const log = new EventLog(runner.stateDir);
  const only = range.worker_id ? requireWorker(runner, range.worker_id) : undefined;
  if (range.after > log.end) {
    throw new AgentMailError('invalid_input', `after ${range.after} is past the last event. Pass a next_cursor, or 0.`);
  }
  const visible = new Map<string, boolean>();
  function isWanted(id: string): boolean {
    if (only) return id === only.id;
    if (!visible.has(id)) visible.set(id, findWorker(runner, id) !== undefined);
    return visible.get(id) === true;
  }

  const deadline = Date.now() + range.wait_sec * 1000;
  for (let after = Math.max(range.after, only?.record.first_cursor ?? 0); ; ) {
    const page = await readPage(log, after, range.limit, isWanted);
    if (page.events.length > 0 || Date.now() >= deadline) return page;
    after = page.next_cursor;
    await pause(POLL_MS, undefined, { signal });
  }
}
