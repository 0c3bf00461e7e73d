import { type Checkout, listWorktrees } from '@agent-mail/checkout';
import type { Client } from '@agent-mail/client';
import { LIMITS, type Project, quote } from '@agent-mail/protocol';
import { CommandError, isRefusal } from '../exit-codes.ts';

const nameOf = ({ slug, human_key }: Project) => `${slug} (${human_key})`;

const isForbidden = (error: unknown) => isRefusal(error) && error.code === 'forbidden';

/** Records the checkout's directories as roots of the project, and says what happened. */
export async function joinProject(
  client: Client,
  key: string,
  checkout: Checkout,
  { dryRun, mustExist }: { dryRun?: boolean; mustExist: boolean },
): Promise<string> {
  const existing = await client.read_project({ project_key: key }).catch((error) => {
    if (isForbidden(error)) throw new CommandError(`${error.message} To join an existing project, add --project KEY.`);
    if (!isRefusal(error) || error.code !== 'project_not_found') throw error;
    return undefined;
  });
  if (!existing && mustExist) {
    throw new CommandError(
      `The server has no project ${quote(key)}. "agent-mail call list_projects" lists them, and "agent-mail call ensure_project" makes one.`,
    );
  }
  if (dryRun) {
    return existing ? `Would join the project ${nameOf(existing)}.` : `Would create the project ${quote(key)}.`;
  }

  const roots = [...new Set([checkout.repository, checkout.root, ...(await listWorktrees(checkout))])];
  try {
    const project = await client.ensure_project({ human_key: key, roots: roots.slice(0, LIMITS.roots) });
    return `${project.created ? 'Created' : 'Joined'} the project ${nameOf(project)}.`;
  } catch (error) {
    // A token that may not add roots loses nothing here: our commands send paths from the project's root.
    if (!existing || !isForbidden(error)) throw error;
    return `Using the project ${nameOf(existing)}.`;
  }
}
