import { realpath } from 'node:fs/promises';
import { basename, dirname, posix } from 'node:path';
import { findCheckout } from '@agent-mail/checkout';
import { LIMITS } from '@agent-mail/protocol';
import { readTextFile, STDIN } from '../read-text-file.ts';
import { readBeads } from './beads.ts';
import { hashOf, readMarkdown } from './markdown.ts';
import { PLAN_LIMITS, type Plan, PlanError } from './plan.ts';

const tooLarge = (bytes: number) => `it is larger than ${bytes / 2 ** 20} MiB. Split it.`;

/** A plan is known by its path in its repository, which is the same in every worktree and from every folder. */
async function placeOf(file: string): Promise<{ file: string; thread: string }> {
  const real = await realpath(file);
  const checkout = await findCheckout(dirname(real));
  const path = checkout ? posix.join(checkout.subfolder, basename(real)) : real;
  const name = path.replace(/(?<=[^/.])\.\w+$/, '');
  if (checkout && name.length <= LIMITS.idCharacters) return { file: path, thread: name };
  return { file: path, thread: `${[...basename(name)].slice(0, 60).join('')}-${hashOf(name)}` };
}

function isBeads(file: string, text: string): boolean {
  if (/\.(md|markdown)$/i.test(file)) return false;
  return /\.(jsonl|ndjson|json)$/i.test(file) || /^\s*\{/.test(text);
}

/** Reads a beads export or a Markdown plan. `thread` is for the tasks that the file puts in no epic. */
export async function readPlanFile(file: string, thread?: string): Promise<Plan> {
  const text = await readTextFile(file, {
    mostBytes: PLAN_LIMITS.beadsBytes,
    tooLarge: tooLarge(PLAN_LIMITS.beadsBytes),
  });
  if (isBeads(file, text)) return readBeads(text, thread);

  if (Buffer.byteLength(text) > PLAN_LIMITS.markdownBytes) throw new PlanError(tooLarge(PLAN_LIMITS.markdownBytes));
  // A pipe, such as that of `<(command)`, has no real path.
  const place = file === STDIN ? undefined : await placeOf(file).catch(() => undefined);
  thread ??= place?.thread;
  if (!thread) throw new PlanError('a Markdown plan is known by its path, and this has none. Name it with --thread.');
  return readMarkdown(text, { file: place?.file ?? thread, thread });
}
