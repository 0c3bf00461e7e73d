import { type Checkout, listWorktrees } from '@agent-mail/checkout';
import type { Client } from '@agent-mail/client';
import { type Project, quote } from '@agent-mail/protocol';
import { isRefusal } from '../exit-codes.ts';

const nameOf = ({ slug, human_key }: Project) => `${slug} (${human_key})`;

/** Records the checkout's directories as roots of the project, and says what happened. */
export async function joinProject(client: Client, key: string, checkout: Checkout, dryRun?: boolean): Promise<string> {
  const existing = await client.read_project({ project_key: key }).catch((error) => {
    if (!isRefusal(error) || error.code !== 'project_not_found') throw error;
    return undefined;
  });
  if (dryRun)
    return existing ? `Would join the project ${nameOf(existing)}.` : `Would create the project ${quote(key)}.`;

  const roots = [...new Set([checkout.repository, checkout.root, ...(await listWorktrees(checkout))])].slice(0, 100);
  try {
    const project = await client.ensure_project({ human_key: key, roots });
    return `${project.created ? 'Created' : 'Joined'} the project ${nameOf(project)}.`;
  } catch (error) {
    // A token that may not add roots loses nothing here: our commands send paths from the project's root.
    if (!existing || !isRefusal(error) || error.code !== 'forbidden') throw error;
    return `Using the project ${nameOf(existing)}.`;
  }
}
