/** Finds the headings and tasks of a Markdown plan, and the lines that belong to each. docs/plans.md has the reading. */

import { delimiterRun } from '@agent-mail/protocol';
import MarkdownIt, { type Token } from 'markdown-it';
import { atLine, linesOf, PlanError } from './plan.ts';
import { isTaskTitle } from './titles.ts';

/** A line of text outside code, without its formatting. */
export interface ProseLine {
  line: number;
  text: string;
}

export interface Section {
  kind: 'heading' | 'task';
  line: number;
  title: string;
  /** A heading's level. A checkbox has none. */
  level?: number;
  /** What is in its own box: a space if that is empty, and nothing if it has none. */
  mark?: string;
  isStruckOut: boolean;
  /** The marks of the checkboxes inside a task. */
  steps: string[];
  /** The headings that it is under, the outermost first. */
  under: Section[];
  /** Its title, and its lines up to the first section inside it. */
  prose: ProseLine[];
  /** A task's Markdown, after the line of its title. */
  body: string;
}

// HTML is recognised so that a comment hides what is in it. `[x]: text` would pass for a link's definition.
const parser = new MarkdownIt({ html: true }).disable(['reference', 'table', 'escape', 'entity', 'link', 'image']);

// A title must keep its paths and globs, by the same rule as in the inbox.
parser.inline.State = class extends parser.inline.State {
  override scanDelims(start: number, canSplitWord: boolean) {
    return delimiterRun(this.src, start, super.scanDelims(start, canSplitWord).length);
  }
};

const BOX = /^\[([\sxX✓✔\-~/>!?]?)\](?:\s+|$)/;
const LOOKS_LIKE_CHECKBOX = /^(?:[-*+•–]|\d+[.)])?\s*\[[\sxX]\]\s*[^\s(]/;
/** Any other link stays as written, since a worker may need its address. */
const LINK_WITHIN_PLAN = /\[([^[\]\n]*)\]\(#[^()[\]\s]*\)/g;
const FRONT_MATTER = /^---\n[\w-]+:.*\n(?:.*\n){0,100}?---(?:\n|$)/;

/** `asTitle` keeps the marks of `*test*` and `_name_`, which may be more than formatting. */
function proseOf({ children, map }: Token, asTitle = false): ProseLine[] {
  const pieces = (children ?? []).map(({ type, content, markup }) => {
    if (asTitle && type.startsWith('em_')) return markup;
    if (type === 'softbreak' || type === 'hardbreak') return '\n';
    // `Array<string>` counts as HTML, and must stay in a title.
    return content.startsWith('<!--') ? '' : content;
  });
  return pieces
    .join('')
    .replace(LINK_WITHIN_PLAN, '$1')
    .split('\n')
    .map((text, index) => ({ line: (map?.[0] ?? 0) + index + 1, text: text.replace(/\s+/g, ' ').trim() }));
}

function sectionOf(inline: Token, level?: number): Omit<Section, 'kind' | 'under'> {
  const prose = proseOf(inline);
  const { line, text } = proseOf(inline, true)[0] ?? { line: 0, text: '' };
  // The box is looked for in the source, where `[x]` in backticks or with a backslash is none.
  const mark = BOX.exec(inline.content)?.[1]?.replace(/^\s?$/, ' ');
  const isStruckOut = /^~~.*~~$/.test(inline.content.replace(BOX, '').split('\n', 1)[0]?.trim() ?? '');
  return { line, title: mark ? text.replace(BOX, '') : text, level, mark, isStruckOut, steps: [], prose, body: '' };
}

function dedent(lines: string[]): string {
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  const text = lines.map((line) => line.slice(indent)).join('\n');
  // A rule between two tasks belongs to neither.
  return text
    .trim()
    .replace(/(^|\n\n)---$/, '')
    .trimEnd();
}

const linesIn = ({ map }: Token): [number, number] => map ?? [0, 0];

function refuseDamage(tokens: Token[], lines: string[]): void {
  const fenced = new Set<number>();
  for (const token of tokens.filter(({ type }) => type === 'fence')) {
    const [start, end] = linesIn(token);
    for (let index = start; index < end; index++) fenced.add(index);
    const isClosed = end - start > token.content.split('\n').length;
    if (!isClosed && token.level === 0)
      throw new PlanError(`this code block never ends, and hides the rest. Close it with ${token.markup}.`, start + 1);
  }
  const comment = tokens.findLast(({ type }) => type === 'html_block');
  if (comment?.content.trimStart().startsWith('<!--') && !comment.content.includes('-->'))
    throw new PlanError('this comment never ends, and hides the rest. Close it with -->.', linesIn(comment)[0] + 1);
  const conflict = lines.findIndex((line, index) => line.startsWith('<<<<<<< ') && !fenced.has(index));
  if (conflict >= 0) throw new PlanError('this is a merge conflict. Resolve it first.', conflict + 1);
}

/** For lines that were probably meant as tasks, and that Markdown reads as text, HTML or indented code. */
function nearMisses(token: Token): string[] {
  if (!['inline', 'html_block', 'code_block'].includes(token.type) || token.content.startsWith('<!--')) return [];
  const advice = 'this is not a checkbox to Markdown, so it is no task. Write "- [ ] ", after an empty line.';
  return token.content
    .split('\n')
    .flatMap((text, index) =>
      LOOKS_LIKE_CHECKBOX.test(text.trim()) ? atLine(linesIn(token)[0] + index + 1, advice) : [],
    );
}

export function outlineOf(source: string): { sections: Section[]; warnings: string[] } {
  const text = `${linesOf(source).join('\n')}\n`.replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, ''));
  const lines = text.split('\n');
  // Text that was pasted from a page has no-break spaces, which Markdown does not take for spaces.
  const tokens = parser.parse(text.replaceAll('\u00A0', ' '), {});
  refuseDamage(tokens, lines);

  const sections: Section[] = [];
  const warnings: string[] = [];
  let under: Section[] = [];
  /** The task that is being read, and for a checkbox the token that opened its list item. */
  let open: { task: Section; bodyStart: number; item?: Token } | undefined;
  const close = (end: number) => {
    if (open) open.task.body = dedent(lines.slice(open.bodyStart, end));
    open = undefined;
  };

  for (const [index, token] of tokens.entries()) {
    if (token.type === 'list_item_close' && token.level === open?.item?.level) close(linesIn(open.item)[1]);
    const [item, block] = [tokens[index - 2], tokens[index - 1]];
    if (token.type !== 'inline' || !block) {
      if (!open) warnings.push(...nearMisses(token));
      continue;
    }
    const level = block.type === 'heading_open' && block.level === 0 ? Number(block.tag.slice(1)) : undefined;
    const found = sectionOf(token, level);
    const isCheckbox = item?.type === 'list_item_open' && found.mark !== undefined;
    if (level && level <= (open?.task.level ?? 0)) close(found.line - 1);

    if (open) {
      for (const line of found.prose) open.task.prose.push(line);
      if (isCheckbox && found.mark) open.task.steps.push(found.mark);
    } else if (level || isCheckbox) {
      if (level) under = under.filter((heading) => (heading.level ?? 0) < level);
      const isTask = found.mark !== undefined || isTaskTitle(found.title);
      const section: Section = { ...found, kind: isTask ? 'task' : 'heading', under };
      sections.push(section);
      if (!isTask) under = [...under, section];
      else
        open = level ? { task: section, bodyStart: linesIn(block)[1] } : { task: section, bodyStart: found.line, item };
    } else {
      for (const line of found.prose) under.at(-1)?.prose.push(line);
      warnings.push(...nearMisses(token));
    }
  }
  close(lines.length);
  return { sections, warnings };
}
