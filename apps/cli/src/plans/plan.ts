/** What a reader makes of a file, whatever its format. It knows nothing of the project's tasks. */

import { cutAt, fitsBytes, LIMITS, shorten, storable } from '@agent-mail/protocol';
import { FileError } from '../read-text-file.ts';

export const PLAN_LIMITS = {
  beadsBytes: 64 * 2 ** 20,
  markdownBytes: 4 * 2 ** 20,
  /** Open items in one file. */
  tasks: 10_000,
  /** Steps taken to work out who waits for whom. One epic that waits for another takes the product of their sizes. */
  links: 500_000,
} as const;

/**
 * - `open` is work to do, and `done` is work that was done.
 * - `group` is an epic or a heading. To wait for it is to wait for all that is in it.
 * - `later` is work that may not start yet. What waits for it, or is part of it, may not start either.
 * - `ignored` is no work, and holds nothing up.
 */
export type ItemState = 'open' | 'done' | 'group' | 'later' | 'ignored';

export interface PlanItem {
  line: number;
  key: string;
  title: string;
  state: ItemState;
  /** Why it is no task to make. A heading has none, and is not reported. */
  reason?: string;
  /** The keys of the items that it is part of. It waits for whatever they wait for. */
  parents: string[];
  /** Keys, which need not be in the file. */
  waitsFor: string[];
  description?: string;
  priority?: number;
  thread?: string;
  /** As the file has it, so it may be nobody that the project knows. */
  assignee?: string;
}

export interface Plan {
  format: 'beads' | 'markdown';
  items: PlanItem[];
  warnings: string[];
}

/** The file cannot be imported as it is. The message names the cause and the next step. */
export class PlanError extends FileError {}

export const linesOf = (text: string) => text.split(/\r\n?|\n/);

export const atLine = (line: number, text: string) => `Line ${line}: ${text}`;

export const paragraphs = (...texts: (string | null | undefined | false)[]) => texts.filter(Boolean).join('\n\n');

/** A priority as plans write it: `1` or `P1`. Anything else gets a warning, and the default. */
export function readPriority(written: unknown, line: number, warnings: string[]): number | undefined {
  if (written === undefined || written === null) return undefined;
  const [, digit] = /^P?([0-4])\b(?!\.\d)/i.exec(String(written)) ?? [];
  if (digit) return Number(digit);
  warnings.push(atLine(line, `the priority ${shorten(JSON.stringify(written), 40)} is not 0 to 4, and was left out.`));
  return undefined;
}

const CUT_NOTE = '\n\n[Cut short. The rest is in the file that this task was imported from.]';

/** The item's texts within a task's limits. A title that is too long stays whole in the description. */
export function textsOf(item: PlanItem, warnings: Set<string>): { subject: string; description: string } {
  const subject = shorten(item.title, LIMITS.subjectCharacters);
  const whole = storable(paragraphs(subject !== item.title && item.title, item.description));
  if (fitsBytes(whole, LIMITS.bodyBytes)) return { subject, description: whole };
  warnings.add(atLine(item.line, `the description is over ${LIMITS.bodyBytes / 1024} KiB, and was cut short.`));
  const { read } = new TextEncoder().encodeInto(whole, new Uint8Array(LIMITS.bodyBytes - CUT_NOTE.length));
  return { subject, description: cutAt(whole, read) + CUT_NOTE };
}
