/** Reads a Markdown plan. docs/plans.md has the reading. */

import { createHash } from 'node:crypto';
import { cutAt, shorten } from '@agent-mail/protocol';
import { dependencyReader } from './markdown-dependencies.ts';
import { outlineOf, type Section } from './markdown-outline.ts';
import { atLine, type Plan, PlanError, type PlanItem, paragraphs, readPriority } from './plan.ts';
import { withoutDoneSign, wordsOf } from './titles.ts';

const SLUG_LENGTH = 20;
const NAMES_A_TASK = /task ?\d[\d.]*:/i;
const TITLE_SAYS_DONE = / [-–—] (?:done|completed?)$/i;
const STATUS_SAYS_DONE = /^status ?:\P{L}*(?:done|completed?)\b/iu;
const PRIORITY_LINE = /^priority ?: ?(.+)/i;

export const hashOf = (...parts: unknown[]) =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 10);

/** Whether a key has the form that this reader gives. */
export const isPlanKey = (key: string) => /-[0-9a-f]{10}$/.test(key);

const hasDoneSign = (title: string) => withoutDoneSign(title) !== title;
const isTicked = (mark: string) => 'xX✓✔'.includes(mark);

/**
 * A key comes from the plan's thread, the task's headings and the words of its title. Its line and its number have no
 * part in it, since both move when a task is added above. Twins under one heading are told apart by their order.
 */
function keysOf(sections: Section[], thread: string): Map<Section, string> {
  const isTop = ({ kind, level }: Section) => kind === 'heading' && level === 1;
  const planTitle = sections.filter(isTop).length === 1 ? sections.find(isTop) : undefined;
  const places = new Map<Section | undefined, string>();
  const seen = new Map<string, number>();
  const keys = new Map<Section, string>();
  for (const section of sections) {
    const words = wordsOf(section.title);
    const place = section === planTitle ? thread : hashOf(places.get(section.under.at(-1)) ?? thread, words);
    places.set(section, place);
    const earlier = seen.get(section.kind + place) ?? 0;
    seen.set(section.kind + place, earlier + 1);
    const slug = cutAt(words.match(/[\p{L}\p{M}\p{N}]+/gu)?.join('-') ?? 'task', SLUG_LENGTH).replace(/-$/, '');
    keys.set(section, `${slug}-${hashOf(section.kind, place, earlier)}`);
  }
  return keys;
}

function stateOf({ kind, title, mark, level, steps, isStruckOut }: Section): Pick<PlanItem, 'state' | 'reason'> {
  if (kind === 'heading') return { state: 'group' };
  const stepsAreDone = steps.length > 0 && steps.every(isTicked);
  const isDone = mark ? isTicked(mark) : level && (hasDoneSign(title) || stepsAreDone);
  if (isDone) return { state: 'done', reason: 'ticked off' };
  if (isStruckOut) return { state: 'ignored', reason: 'struck out' };
  if (mark && mark !== ' ') return { state: 'later', reason: `marked [${mark}], which is neither open nor done` };
  return { state: 'open' };
}

function origin({ under }: Section, file: string): string {
  const headings = under.map(({ title }) => shorten(title, 200)).join(' > ');
  return `From the plan ${file}${headings && `, under: ${headings}`}`;
}

/** `thread` is the thread of all the plan's tasks, and sets their keys apart from another plan's. */
export function readMarkdown(source: string, { thread, file }: { thread: string; file: string }): Plan {
  const { sections, warnings } = outlineOf(source);
  const keys = keysOf(sections, thread);
  const keyOf = (section: Section) => keys.get(section) ?? '';
  const dependenciesOf = dependencyReader(sections, warnings);

  const items = sections.map((section): PlanItem => {
    const { line, title, steps } = section;
    const { state, reason } = stateOf(section);
    const item = {
      line,
      key: keyOf(section),
      title,
      state,
      reason,
      thread,
      parents: section.under.slice(-1).map(keyOf),
      waitsFor: state === 'open' || state === 'group' ? dependenciesOf(section).map(keyOf) : [],
    };
    if (state === 'done' && !steps.every(isTicked))
      warnings.push(atLine(line, 'the task is ticked off, so its open steps were skipped with it.'));
    if (state === 'group' && NAMES_A_TASK.test(title))
      warnings.push(atLine(line, 'this heading is no task. To make it one, start it with "Task" and its number.'));
    if (state !== 'open') return item;
    if (title === '') return { ...item, state: 'ignored', reason: 'a checkbox with no text' };
    const saysDone = TITLE_SAYS_DONE.test(title)
      ? section
      : section.prose.find(({ text }) => STATUS_SAYS_DONE.test(text));
    if (saysDone)
      warnings.push(atLine(saysDone.line, 'this task was read as open. If it is done, tick it off with [x] or ✅.'));
    const closed = section.under.find((heading) => heading.isStruckOut || hasDoneSign(heading.title));
    if (closed)
      warnings.push(atLine(closed.line, 'the open tasks under this heading stay open. Tick or strike out each.'));
    const priority = section.prose.find(({ text }) => PRIORITY_LINE.test(text));
    return {
      ...item,
      description: paragraphs(section.body, origin(section, file)),
      priority: priority && readPriority(PRIORITY_LINE.exec(priority.text)?.[1], priority.line, warnings),
    };
  });

  if (!sections.some(({ kind }) => kind === 'task')) {
    const advice = 'Write each as a checkbox, "- [ ] Add the route", or a heading, "### Task 3: Add the route".';
    throw new PlanError(`no task was found. ${advice}`);
  }
  return { format: 'markdown', items, warnings };
}
