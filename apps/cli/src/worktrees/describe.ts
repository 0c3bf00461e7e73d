import type { Unmerged } from '@agent-mail/protocol';
import { quoted, someOf } from '../output/phrases.ts';

const FILES_NAMED = 5;

export const someFiles = (files: string[]) => someOf(files, FILES_NAMED, quoted);

/** One entry of `unmerged` as sentences, for a person or for a model. */
export function describeUnmerged({
  agent_name,
  branch,
  checkout,
  commit,
  paths,
  uncommitted,
  handed_over,
  advice,
  cannot_tell,
}: Unmerged): string {
  const what = uncommitted
    ? 'has uncommitted changes to'
    : handed_over
      ? `has handed over ${commit?.slice(0, 12)}, which changes`
      : 'has changed';
  const where = branch ? ` on the branch ${quoted(branch)}` : checkout ? ` in ${quoted(checkout)}` : '';
  const fact = agent_name
    ? `${agent_name} ${what} ${someFiles(paths)}${where}.`
    : `Your checkout lacks changes to ${someFiles(paths)}${where}.`;
  return [fact, cannot_tell, advice].filter(Boolean).join(' ');
}
