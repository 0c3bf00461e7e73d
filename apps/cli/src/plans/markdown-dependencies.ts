/** Reads what a Markdown plan says outright about dependencies. Nothing follows from the order of its tasks. */

import { groupBy, quote } from '@agent-mail/protocol';
import { someOf } from '../output/phrases.ts';
import type { ProseLine, Section } from './markdown-outline.ts';
import { atLine, PLAN_LIMITS, PlanError } from './plan.ts';
import { DEPENDENCIES_IN_BRACKETS, LABEL, labelOf, normalLabel, wordsOf } from './titles.ts';

const DEPENDENCY_LINE = /^(?:(?:depends on|blocked by)\b ?:?|(?:dependencies|depends|after) ?:) ?(.*)/i;
const ORDERING_WORDS = 'depends on|blocked by|after|before|blocks|requires|needs|prerequisites?';
const MENTION = new RegExp(`(?:\\b(?:${ORDERING_WORDS}) ?:?|→|->) (?=[a-z])${LABEL}`, 'iu');
const FURTHER_LABEL = new RegExp(`\\b(?=[a-z])${LABEL}`, 'iu');
const NOTHING = /^(?:(?:none|nothing|n\/a)\b|[-–—]$)/i;
const REFERENCE = new RegExp(`^${LABEL}(?: ?(?:-|–|\\.\\.|to|through) ?${LABEL})?(.*)`, 'iu');

const listsIn = (text: string): string[] => {
  const whole = DEPENDENCY_LINE.exec(text)?.[1];
  return whole === undefined ? [...text.matchAll(DEPENDENCIES_IN_BRACKETS)].map(([, list = '']) => list) : [whole];
};

/** Gives the sections that a section says it waits for, and warns of all that it cannot read. */
export function dependencyReader(sections: Section[], warnings: string[]): (section: Section) => Section[] {
  const places = new Map(sections.map((section, place) => [section, place]));
  // A name is looked for among the tasks first, since a heading often repeats the number or title of one.
  const indexes = ['task', 'heading'].flatMap((kind) => {
    const some = sections.filter((section) => section.kind === kind);
    return [groupBy(some, ({ title }) => labelOf(title)), groupBy(some, ({ title }) => wordsOf(title) || undefined)];
  });
  let inRanges = 0;

  function find(name: string, line: number): Section | undefined {
    const found = indexes.find((index) => index.has(name))?.get(name) ?? [];
    if (found.length < 2) return found[0];
    const lines = someOf(found.map((section) => String(section.line)));
    throw new PlanError(`${quote(name)} could mean lines ${lines}. Give them numbers or titles of their own.`, line);
  }

  function between(first: Section, last: Section, line: number): Section[] {
    const range = sections.slice(places.get(first), (places.get(last) ?? 0) + 1);
    inRanges += range.length;
    if (inRanges > PLAN_LIMITS.links) throw new PlanError('the ranges name too many tasks. Split the plan.', line);
    return range.filter(({ kind, level }) => kind === first.kind && (kind === 'task' || level === first.level));
  }

  function findByTitle(text: string, line: number): Section | undefined {
    return find(
      text
        .replace(/^["“']|["”']?\.?$/g, '')
        .normalize()
        .toLowerCase(),
      line,
    );
  }

  /** `lastWord` is that of the reference before, so that "Phases 1 and 2" names two phases. */
  function findByLabel(text: string, line: number, lastWord?: string): { word?: string; found: Section[] } {
    const [, word, number, endWord, end, rest = ''] = REFERENCE.exec(text) ?? [];
    // "2 weeks of data" names no task, and "Task 1 or Task 2" names no one task.
    if (!number || (word ? FURTHER_LABEL : /\p{L}/u).test(rest)) return { found: [] };
    const first = find(normalLabel(word ?? lastWord, number), line);
    const last = end ? find(normalLabel(endWord ?? word ?? lastWord, end), line) : first;
    return { word: word ?? lastWord, found: first && last ? between(first, last, line) : [] };
  }

  function readList(list: string, line: number): Section[] {
    const whole = findByTitle(list, line);
    if (whole) return [whole];
    if (NOTHING.test(list)) return [];
    const parts = list.replace(/\([^()]*\)/g, '').split(/[,;&+]|\band\b/);
    const references = parts.flatMap((part) => part.trim() || []);
    if (references.length === 0) warnings.push(atLine(line, 'no dependency was read. List them on this same line.'));
    let lastWord: string | undefined;
    return references.flatMap((reference) => {
      const titled = findByTitle(reference, line);
      const { word, found } = titled ? { found: [titled] } : findByLabel(reference, line, lastWord);
      lastWord = word;
      if (found.length === 0)
        warnings.push(atLine(line, `${quote(reference)} names no task of this plan, so it is no dependency.`));
      return found;
    });
  }

  function readLine({ text, line }: ProseLine): Section[] {
    const lists = listsIn(text);
    const [mention] = (lists.length === 0 && MENTION.exec(text)) || [];
    if (mention) {
      const advice = 'If it is one, write it on a line that starts with "Depends on:".';
      warnings.push(atLine(line, `${quote(mention)} was not read as a dependency. ${advice}`));
    }
    return lists.flatMap((list) => readList(list, line));
  }

  return (section) => section.prose.flatMap(readLine);
}
