/** A thread's summary for a model, which reads it again at every turn of a long track. */
import { groupBy, type Message, type Output } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';

/** In characters: about 400 tokens, so that the cost stops growing with the thread. */
const POINTS_ROOM = 1800;
const MOST_FILES = 10;

const LIST_MARK = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?/;

/** 0 for a point that is no heading. */
const levelOf = (point: string) => /^#{1,6}(?=\s)/.exec(point)?.[0].length ?? 0;

/** A point or a heading, after the headings that it stands under. */
type Trail = string[];

function trailsOf(points: string[]): Trail[] {
  let headings: string[] = [];
  return points.map((point) => {
    const level = levelOf(point);
    if (level === 0) return [...headings, point];
    headings = [...headings.filter((above) => levelOf(above) < level), point];
    return headings;
  });
}

function newestThatFit(trails: Trail[]): Trail[] {
  let room = POINTS_ROOM;
  const counted = new Set<string>();
  const lastThatOverflows = trails.findLastIndex((trail) => {
    for (const [depth, line] of trail.entries()) {
      const place = trail.slice(0, depth + 1).join('\n');
      if (!counted.has(place)) room -= line.length + 3;
      counted.add(place);
    }
    return room < 0;
  });
  return trails.slice(lastThatOverflows + 1);
}

/** Equal headings merge only under the same ones, or the pros of one option would be listed for another. */
function merged(trails: Trail[]): string[] {
  const groups = groupBy(
    trails.filter((trail) => trail.length > 0),
    ([first = '']) => first,
  );
  // Points come first, and then the lesser headings, so that nothing seems to stand under its neighbour.
  const rank = (line: string) => levelOf(line) || 7;
  return [...groups]
    .toSorted(([one], [other]) => rank(other) - rank(one))
    .flatMap(([line, under]) => [line, ...merged(under.map((trail) => trail.slice(1)))]);
}

/** As a whole path: neither `data.ts` nor `a.tsx` names `a.ts`. */
function names(text: string, file: string): boolean {
  const [first = '', ...rest] = text.split(file);
  return rest.some((after, at) => !/[\w./-]$/.test(rest[at - 1] ?? first) && !/^\.?[\w/]/.test(after));
}

/** What a message says beyond the summary, if anything. */
function restOf({ id, from, body_md }: Message, shown: Set<string>): JsonObject[] {
  const lines = body_md.split('\n').filter((line) => !shown.has(line.replace(LIST_MARK, '').trim()));
  const not_in_summary = lines.join('\n').trim();
  return not_in_summary ? [{ id, from, not_in_summary }] : [];
}

export function briefSummary({ summary, examples, ...others }: Output<'summarize_thread'>): JsonObject {
  const key_points = merged(newestThatFit(trailsOf(summary.key_points)));
  const shown = new Set([...key_points, ...summary.action_items]);
  const text = [...shown].join('\n');
  const files = summary.files.filter((file) => !names(text, file));
  const isCut = files.length > MOST_FILES || summary.key_points.some((point) => !shown.has(point));
  return {
    ...others,
    summary: { ...summary, key_points, files: files.slice(-MOST_FILES) },
    examples: examples.flatMap((message) => restOf(message, shown)),
    ...(isCut && { read_rest: 'Older points and files are left out. read_thread has every message.' }),
  };
}
