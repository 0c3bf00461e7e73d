import { type Client, clientOver } from '@agent-mail/client';
import { LIMITS, type OperationName } from '@agent-mail/protocol';
import { LRUCache } from 'lru-cache';
import { variable } from '../environment.ts';
import { timings } from '../timings.ts';
import { LookingCalls } from '../worktrees/looking-calls.ts';
import { type ConfirmedProject, confirmProject } from './confirm-project.ts';
import { noteCheckouts } from './known-checkouts.ts';
import { withLinks } from './links.ts';
import { locateProject, locationOfKey, type ProjectLocation, resolveTypedKey, workingDirectory } from './location.ts';
import { misspellings } from './misspellings.ts';
import { newProjectNote } from './new-project-note.ts';
import { brokenWorktreeNotice } from './repair-advice.ts';
import { localRoots, withRootRelativePaths } from './root-relative.ts';

type Json = Record<string, unknown>;

const CALLS_THAT_NAME_FILES = ['file_reservation_paths', 'create_task', 'create_tasks', 'update_task'];
/** These are frequent, and nothing in them depends on where a checkout is, so they may go by a recent look at the disk. */
const MAIL_CALLS: OperationName[] = [
  'send_message',
  'reply_message',
  'fetch_inbox',
  'update_receipts',
  'read_mail_notice',
];

interface Whereabouts extends ConfirmedProject {
  /** Where the project's code is for this caller. */
  local: ProjectLocation;
}

/** The caller's own project as it was given, often a directory. `resolvingClient` turns it into the project's key. */
export function ownProject(flag?: string): string {
  return resolveTypedKey(flag ?? (variable('AGENT_MAIL_PROJECT')?.trim() || '.'), workingDirectory());
}

/** So that the checkout's path still leads to the project after the checkout is gone. */
export function noteLocation({ checkout, key }: ProjectLocation): void {
  if (checkout) noteCheckouts([checkout.root], checkout.repository, key);
}

/** The entries of `create_tasks`, each of which may have paths of its own. */
const entriesOf = ({ tasks }: Json): (Json | null)[] =>
  Array.isArray(tasks) && tasks.length <= LIMITS.newTasks ? tasks : [];

const pathsIn = (given: Json) => given.paths ?? entriesOf(given).flatMap((entry) => entry?.paths ?? []);

const namesFiles = (part: Json | null): part is Json => Boolean(part?.paths ?? part?.files);

/** `local` is where the code is, which a project that is named by a plain id does not say. */
async function withResolvedPaths(given: Json, location: ProjectLocation, local: ProjectLocation, directory: string) {
  const entries = entriesOf(given);
  if (!local.root || ![given, ...entries].some(namesFiles)) return given;
  const place = { root: local.root, roots: await localRoots(local), directory };
  const resolve = async (part: Json) =>
    withLinks(await withRootRelativePaths(part, location, place.roots), part, place);
  if (entries.length === 0) return resolve(given);
  return { ...given, tasks: await Promise.all(entries.map((entry) => (namesFiles(entry) ? resolve(entry) : entry))) };
}

/**
 * A client that resolves directories itself, so that every worktree is one project on a remote server too. Where the
 * project's code is on this machine, its calls also look at git.
 */
export function resolvingClient(client: Client, url: string, flag?: string): Client {
  const [own, directory] = [ownProject(flag), workingDirectory()];
  const looking = new LookingCalls(client, url, directory);
  const recent = new LRUCache<string, Whereabouts>({ max: 100, ttl: timings.projectKeptMs });

  async function find(key: string): Promise<Whereabouts> {
    const found = await (key === own ? locateProject(directory, flag) : locationOfKey(key));
    const { location, record } = await confirmProject(client, found);
    noteLocation(location);
    // A plain id leads to no checkout by itself, but it may be the id of the caller's own project.
    return { location, record, local: location.root ? location : await locateProject(directory) };
  }

  return clientOver(async (name, given, options) => {
    const field = name === 'ensure_project' ? 'human_key' : 'project_key';
    const key = given[field];
    if (typeof key !== 'string') return client.call(name, given, options);
    const kept = MAIL_CALLS.includes(name) ? recent.get(key) : undefined;
    const { location, local, record } = kept ?? (await find(key));
    const input = { ...(await withResolvedPaths(given, location, local, directory)), [field]: location.key };
    const checkout = local.key === location.key ? local.checkout : undefined;
    const call = { name, input, givenPaths: given.paths, options };
    const result = (await (checkout ? looking.call(call, checkout) : client.call(name, input, options))) as Json;
    const { brokenWorktree } = location;
    const warnings = [
      checkout && result.project_created ? await newProjectNote(client, checkout) : undefined,
      name === 'register_agent' ? brokenWorktree && brokenWorktreeNotice(brokenWorktree) : undefined,
      ...(CALLS_THAT_NAME_FILES.includes(name) ? misspellings(pathsIn(given), local) : []),
    ].filter(Boolean);
    if (!kept) {
      if (checkout) record();
      recent.set(key, { location, local, record });
    }
    return warnings.length > 0
      ? { ...result, warnings: [...warnings, ...((result.warnings ?? []) as string[])] }
      : result;
  });
}
