import { appendFileSync, createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import type { WorkerState } from './record.ts';

export type EventDetails =
  | { type: 'state'; state: WorkerState; error?: string; response?: string }
  | { type: 'question'; question_id: number; question: string; to: string[]; options?: string[] }
  | { type: 'answer'; question_id: number; from: string | null; text: string; is_default?: true }
  | { type: 'question_withdrawn'; question_id: number }
  | { type: 'message' | 'tool' | 'progress' | 'warning'; text: string };

export type WorkerEvent = { worker_id: string; turn: number; ts: string } & EventDetails;

const NEWLINE = 0x0a;

/**
 * The events of all workers, a JSON line each. Every process appends with one write, so lines never mix, and the
 * offset of a line's end is a cursor that holds across workers and runners.
 */
export class EventLog {
  readonly #path: string;

  constructor(stateDir: string) {
    this.#path = join(stateDir, 'events.jsonl');
  }

  append(event: WorkerEvent): void {
    // The first newline closes a line that a power cut or a full disk left unfinished.
    appendFileSync(this.#path, `\n${JSON.stringify(event)}\n`, { mode: 0o600 });
  }

  get end(): number {
    return statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
  }

  async *read(after: number): AsyncGenerator<WorkerEvent & { cursor: number }> {
    if (after >= this.end) return;
    let cursor = after;
    let rest = Buffer.alloc(0);
    for await (const chunk of createReadStream(this.#path, { start: after })) {
      rest = Buffer.concat([rest, chunk]);
      for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
        const event = parseEvent(rest.toString('utf8', 0, end));
        cursor += end + 1;
        rest = rest.subarray(end + 1);
        if (event) yield { cursor, ...event };
      }
    }
  }
}

function parseEvent(line: string): WorkerEvent | undefined {
  try {
    return line.startsWith('{"worker_id"') ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
