import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { shorten } from '@agent-mail/protocol';
import type { Worker } from './worker.ts';

/** The start of the latest turn's response. A program may have printed more than fits in memory. */
export function readResponse(worker: Worker, characters: number): { text: string; truncated: boolean } | undefined {
  const path = worker.turnFile('response');
  if (!existsSync(path)) return undefined;
  const buffer = Buffer.alloc((characters + 2) * 3);
  const descriptor = openSync(path, 'r');
  try {
    const start = buffer.toString('utf8', 0, readSync(descriptor, buffer));
    const truncated = start.length > characters;
    return { text: truncated ? shorten(start, characters) : start.trimEnd(), truncated };
  } finally {
    closeSync(descriptor);
  }
}
