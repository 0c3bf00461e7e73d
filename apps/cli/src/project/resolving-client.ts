import { type Client, clientOver } from '@agent-mail/client';
import { variable } from '../environment.ts';
import { findPlace, placeOfKey, typedKey } from './place.ts';
import { withRootRelativePaths } from './root-relative.ts';

/** What stands for the caller's own project in a call. A resolving client turns it into the project's key. */
export function ownProject(flag?: string): string {
  return typedKey(flag ?? (variable('AGENT_MAIL_PROJECT')?.trim() || '.'), process.cwd());
}

/** A client that resolves directories itself, so that every worktree is one project on a remote server too. */
export function resolvingClient(client: Client, flag?: string): Client {
  const [own, directory] = [ownProject(flag), process.cwd()];
  return clientOver(async (name, input, options) => {
    const field = name === 'ensure_project' ? 'human_key' : 'project_key';
    const given = input[field];
    if (typeof given !== 'string') return client.call(name, input, options);
    const place = await (given === own ? findPlace(directory, flag) : placeOfKey(given));
    return client.call(name, { ...(await withRootRelativePaths(input, place)), [field]: place.key }, options);
  });
}
