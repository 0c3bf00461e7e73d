import { join } from 'node:path';
import { type Checkout, findCheckout, realPath } from '@agent-mail/checkout';
import { AgentMailError, quote, someOf } from '@agent-mail/protocol';
import type { WorkspaceLocation } from '../state/record.ts';
import { isAllowed, requireAllowed } from './allowed.ts';
import { git, resolveRevision } from './git.ts';

const WORKTREES_FOLDER = '.agent-mail-worktrees';

const OR_SHARED = 'or pass workspace_mode "shared" to work in place.';

export interface Plan {
  location: WorkspaceLocation;
  checkout?: Checkout;
  warnings: string[];
}

interface WorkspaceRequest {
  workerId: string;
  workspace: string;
  mode: 'auto' | 'shared';
  allowed: string[];
}

/** Decides where a worker will work, and refuses what cannot work. It changes nothing. */
export async function planWorkspace(request: WorkspaceRequest): Promise<Plan> {
  const source = await requireAllowed(request.workspace, request.allowed);
  const checkout = await findCheckout(source);
  if (!checkout) {
    const warnings =
      request.mode === 'auto' ? [`${source} is in no git repository, so the worker works in place.`] : [];
    return { location: { source, workspace: source }, warnings };
  }
  const base_commit = await resolveRevision(source, 'HEAD');
  if (request.mode === 'auto') return planWorktree(request, source, checkout, base_commit);
  const branch = (await git(source, ['branch', '--show-current'])) || undefined;
  return { location: { source, workspace: source, branch, base_commit }, checkout, warnings: [] };
}

async function planWorktree(
  request: WorkspaceRequest,
  source: string,
  checkout: Checkout,
  base_commit?: string,
): Promise<Plan> {
  const { root, subfolder } = checkout;
  if (!base_commit) {
    throw new AgentMailError(
      'invalid_input',
      `The repository ${quote(root)} has no commit to make a worktree from. Make a first commit, ${OR_SHARED}`,
    );
  }
  const worktree = await realPath(join(root, WORKTREES_FOLDER, request.workerId));
  if (!isAllowed(root, request.allowed) || !isAllowed(worktree, request.allowed)) {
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
  const branch = `agent-mail/${request.workerId}`;
  const location = { source, workspace: join(worktree, subfolder), worktree, branch, base_commit };
  return { location, checkout, warnings: await uncommittedWarnings(root) };
}

async function uncommittedWarnings(root: string): Promise<string[]> {
  const status = await git(root, ['status', '--porcelain', '--untracked-files=normal']);
  if (!status) return [];
  const paths = status.split('\n').map((line) => line.slice(3));
  return [
    `Uncommitted edits were left behind (${someOf(paths)}): the worktree starts from HEAD. ` +
      `If the worker needs them, commit them and start another, ${OR_SHARED}`,
  ];
}
