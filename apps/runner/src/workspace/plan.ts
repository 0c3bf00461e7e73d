import { join } from 'node:path';
import { type Checkout, findCheckout, realPath } from '@agent-mail/checkout';
import { AgentMailError, quote } from '@agent-mail/protocol';
import type { Place } from '../state/record.ts';
import { isAllowed, requireAllowed } from './allowed.ts';
import { git, resolveRevision } from './git.ts';

const WORKTREES_FOLDER = '.agent-mail-worktrees';

const OR_SHARED = 'or pass workspace_mode "shared" to work in place.';

export interface Plan {
  place: Place;
  checkout?: Checkout;
  warnings: string[];
}

interface Wish {
  workerId: string;
  workspace: string;
  mode: 'auto' | 'shared';
  allowed: string[];
}

/** Decides where a worker will work, and refuses what cannot work. It changes nothing. */
export async function planWorkspace(wish: Wish): Promise<Plan> {
  const source = await requireAllowed(wish.workspace, wish.allowed);
  const checkout = await findCheckout(source);
  if (!checkout) {
    const warnings = wish.mode === 'auto' ? [`${source} is in no git repository, so the worker works in place.`] : [];
    return { place: { source, workspace: source }, warnings };
  }
  const base_commit = await resolveRevision(source, 'HEAD');
  if (wish.mode === 'auto') return planWorktree(wish, source, checkout, base_commit);
  const branch = (await git(source, ['branch', '--show-current'])) || undefined;
  return { place: { source, workspace: source, branch, base_commit }, checkout, warnings: [] };
}

async function planWorktree(wish: Wish, source: string, checkout: Checkout, base_commit?: string): Promise<Plan> {
  const { root, subfolder } = checkout;
  if (!base_commit) {
    throw new AgentMailError(
      'invalid_input',
      `The repository ${quote(root)} has no commit to make a worktree from. Make a first commit, ${OR_SHARED}`,
    );
  }
  const worktree = await realPath(join(root, WORKTREES_FOLDER, wish.workerId));
  if (!isAllowed(root, wish.allowed) || !isAllowed(worktree, wish.allowed)) {
    throw new AgentMailError(
      'forbidden',
      `A worktree of ${quote(root)} would be made at ${quote(worktree)}, which is not allowed. ` +
        `Ask the person to add it with --allow, ${OR_SHARED}`,
    );
  }
  if (subfolder && !(await resolveRevision(root, `${base_commit}:${subfolder}`))) {
    throw new AgentMailError(
      'invalid_input',
      `The folder ${quote(subfolder)} is not in HEAD, so a new worktree would lack it. Commit it, ${OR_SHARED}`,
    );
  }
  const branch = `agent-mail/${wish.workerId}`;
  const place = { source, workspace: join(worktree, subfolder), worktree, branch, base_commit };
  return { place, checkout, warnings: await uncommittedWarnings(root) };
}

async function uncommittedWarnings(root: string): Promise<string[]> {
  const status = await git(root, ['status', '--porcelain', '--untracked-files=normal']);
  if (!status) return [];
  const paths = status.split('\n').map((line) => line.slice(3));
  const more = paths.length > 5 ? ` and ${paths.length - 5} more` : '';
  return [
    `Uncommitted edits were left behind (${paths.slice(0, 5).join(', ')}${more}): the worktree starts from HEAD. ` +
      `If the worker needs them, commit them and start another, ${OR_SHARED}`,
  ];
}
