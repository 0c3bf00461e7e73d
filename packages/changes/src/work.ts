import { type BranchTip, type CheckoutReport, LIMITS, quote, someOf } from '@agent-mail/protocol';
import type { Clone } from './clone.ts';
import { changedSince, missingWork } from './landed.ts';
import type { WorkingTree } from './working-tree.ts';

/** With four lists in a report, this keeps any one checkout within the size of a request. */
const MOST_LIST_BYTES = 300_000;

/** What one checkout has changed against the base. */
export interface Work {
  path: string;
  branch: string | null;
  head: string;
  /** Changed by commits that have not landed on the base. */
  committed: string[];
  /** Absent once the folder is gone. */
  tree?: WorkingTree;
}

export const uncommittedIn = ({ tree }: Work) => tree?.uncommitted ?? [];

export const changedIn = (work: Work) => [...new Set([...work.committed, ...uncommittedIn(work)])];

export async function readWork(clone: Clone, place: Omit<Work, 'committed'>, base: BranchTip): Promise<Work> {
  // Where no merge can be tried, nothing counts as landed. Comparing with the base then gives the reason.
  const committed = await missingWork(clone, place.head, base.commit).then(
    ({ paths }) => paths,
    async () => changedSince(clone, await clone.forksOf(place.head, base.commit), place.head),
  );
  return { ...place, committed };
}

export const someFiles = (files: string[]) => someOf(files, 3, quote);

type Lists = Pick<CheckoutReport, 'committed' | 'unfinished' | 'uncommitted' | 'behind'>;

/** The lists within their limits, and the reason to doubt them if any was cut. */
function withinLimits(lists: Lists): Lists & { cannot_tell: string[] } {
  const cut: string[] = [];
  const entries = Object.entries(lists).map(([name, files]) => {
    let bytes = 0;
    const kept = files.slice(0, LIMITS.reportedFiles).filter((file) => {
      bytes += Buffer.byteLength(JSON.stringify(file));
      return bytes <= MOST_LIST_BYTES;
    });
    if (kept.length < files.length && name !== 'unfinished')
      cut.push(
        `Only ${kept.length} of its ${files.length} ${name === 'behind' ? 'files that are behind the base' : `${name} files`} are reported.`,
      );
    return [name, kept];
  });
  return { ...Object.fromEntries(entries), cannot_tell: cut };
}

/** The part of a report that a working tree gives by itself. */
export function reportOfTree({ root, branch, head, uncommitted, filtered }: WorkingTree): CheckoutReport {
  const { cannot_tell, ...lists } = withinLimits({ uncommitted });
  if (filtered.length > 0)
    cannot_tell.push(`A git filter, which a look never runs, applies to ${someFiles(filtered)}.`);
  return { path: root, branch, head, gone: false, ...lists, cannot_tell };
}

/** Adds lists of files to a report. */
export function withLists(report: CheckoutReport, lists: Lists): CheckoutReport {
  const { cannot_tell, ...kept } = withinLimits(lists);
  return { ...report, ...kept, cannot_tell: [...report.cannot_tell, ...cannot_tell] };
}
