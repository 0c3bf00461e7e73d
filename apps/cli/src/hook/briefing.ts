import { isPaused, WHILE_PAUSED } from '@agent-mail/protocol';
import { isRefusal } from '../exit-codes.ts';
import { unguardedNotice } from '../guard/unguarded.ts';
import { count, quoted, utcTime } from '../output/phrases.ts';
import { brokenWorktreeNotice } from '../project/repair-advice.ts';
import type { Identity } from './identity.ts';
import type { ProjectConnection } from './project-connection.ts';
import type { SessionStore } from './session-store.ts';

const LISTED = 10;

function listed(heading: string, items: string[]): string[] {
  const more = items.length > LISTED ? [`and ${items.length - LISTED} more`] : [];
  return items.length === 0 ? [] : [heading, ...[...items.slice(0, LISTED), ...more].map((item) => `- ${item}`)];
}

async function describeAgent({ client, location }: ProjectConnection, identity: Identity): Promise<string> {
  const agent = await client.whois({ project_key: location.key, agent_name: identity.name });
  const { name, liveness, state, supervisor, unread_count, tasks, reservations, locks, open_questions } = agent;
  // The hook itself registers a made-up name again.
  const status = liveness === 'retired' && !identity.isMadeUp ? 'retired until you register again' : state;
  return [
    `In Agent Mail you are ${name}, in the project ${quoted(location.key, 1024)}. You are ${status}, with ${count(unread_count, 'unread message')}.`,
    ...(supervisor ? [`Your supervisor is ${supervisor}.`] : []),
    ...listed(
      'Your tasks:',
      tasks.map(({ id, subject, status }) => `task ${id} (${status}): ${quoted(subject, 100)}`),
    ),
    ...listed(
      'Waiting for your review:',
      agent.reviews?.map(({ id, subject }) => `task ${id}: ${quoted(subject, 100)}`) ?? [],
    ),
    ...listed(
      'You hold:',
      reservations.map(
        ({ path_pattern, expires_ts }) =>
          `${quoted(path_pattern, 150)} ${isPaused(expires_ts) ? WHILE_PAUSED : `until ${utcTime(expires_ts)}`}`,
      ),
    ),
    ...(reservations.length === 0 ? ['You hold no files.'] : []),
    ...listed('Your locks:', locks?.map(({ lock }) => quoted(lock, 150)) ?? []),
    ...listed(
      'Open questions:',
      open_questions.map(({ id, from, subject }) => `question ${id} from ${from}: ${quoted(subject, 100)}`),
    ),
    'whois with your name gives the details and your claim tokens.',
  ].join('\n');
}

async function introduction(connection: ProjectConnection, identity: Identity | undefined): Promise<string> {
  const { client, location } = connection;
  try {
    if (identity) return await describeAgent(connection, identity);
    await client.read_project({ project_key: location.key });
  } catch (error) {
    if (!isRefusal(error) || error.status !== 404) throw error;
  }
  const status = identity
    ? `Your name is ${quoted(identity.name)}, and it is not registered yet`
    : 'This session has no name yet';
  return `Agents here coordinate through Agent Mail, in the project ${quoted(location.key, 1024)}. ${status}; register_agent does that. Edits to files that another agent has reserved are denied.`;
}

/** Who the agent is, what it holds and whether its commits are checked, for a context that is new or just compacted. */
export async function briefing(connection: ProjectConnection, identity: Identity | undefined): Promise<string> {
  const { checkout, brokenWorktree } = connection.location;
  const lines = [
    await introduction(connection, identity),
    unguardedNotice(checkout),
    brokenWorktree && brokenWorktreeNotice(brokenWorktree),
  ];
  return lines.filter(Boolean).join('\n');
}

/** For a context that could not be given its briefing when that was due. */
export const askForBriefing = (store: SessionStore) => store.write('briefing-due', true);

export const takeBriefingDue = (store: SessionStore) => store.take('briefing-due') === true;
