import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EventLog } from './event-log.ts';

test('a torn line loses no other event, and each cursor leads to exactly the events after it', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'agent-mail-events-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const log = new EventLog(folder);
  const texts = ['日本\n語', 'é'.repeat(100_000), '{"worker_id":"other"}'];
  for (const text of texts) {
    log.append({ worker_id: 'one', turn: 1, ts: '', type: 'message', text });
    appendFileSync(join(folder, 'events.jsonl'), '\n{"worker_id":"one","tu');
  }
  async function read(after) {
    const events = [];
    for await (const event of log.read(after)) events.push(event);
    return events;
  }

  const all = await read(0);
  expect(all.map(({ text }) => text)).toEqual(texts);
  for (const [index, { cursor }] of all.entries()) expect(await read(cursor)).toEqual(all.slice(index + 1));
});
