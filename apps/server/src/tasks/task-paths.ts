/** A task's paths are stored with what they reach through symlinks, since whoever claims it names no paths. */

import type { Pattern } from '@agent-mail/paths';
import type { Call } from '../projects/call.ts';
import type { Links } from '../projects/links.ts';
import { patternsIn, type WithTargets } from '../projects/place.ts';
import { patternOf } from '../reservations/conflicts.ts';
import { distinctPatterns } from '../reservations/grant.ts';
import type { TaskRow } from './tables.ts';

export type TaskPaths = Pick<TaskRow, 'paths' | 'also_covers'>;

export async function cleanPaths(
  call: Call,
  paths: string[] | undefined,
  links: Links,
): Promise<TaskPaths | undefined> {
  return paths && asTaskPaths(await patternsIn(call, paths, links));
}

export function asTaskPaths(cleaned: WithTargets<Pattern>[]): TaskPaths {
  const patterns = distinctPatterns(cleaned);
  const targets = patterns.map((pattern) => pattern.targets?.map(({ text }) => text) ?? []);
  return { paths: patterns.map(({ text }) => text), also_covers: targets.flat().length > 0 ? targets : null };
}

export function patternsOfTask({ paths, also_covers }: TaskPaths): WithTargets<Pattern>[] {
  return paths.map((text, index) => {
    const targets = also_covers?.[index]?.map(patternOf);
    return targets?.length ? { ...patternOf(text), targets } : patternOf(text);
  });
}

export const textsOfTask = ({ paths, also_covers }: TaskPaths) => [...paths, ...(also_covers?.flat() ?? [])];
