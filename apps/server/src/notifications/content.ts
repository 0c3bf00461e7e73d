/** What a post says, whatever its format. */
import { type Instant, oneLine, SYSTEM, shorten } from '@agent-mail/protocol';
import { newPostId } from './outbox.ts';
import type { NotificationKind, NotificationRow, PostRow } from './tables.ts';

export interface Item {
  kind: NotificationKind | 'test';
  /** The project's slug. */
  project: string;
  agent_name: string;
  title: string;
  /** An agent's words, on one line. */
  text: string;
  url: string;
  created_ts: Instant;
  message_id?: number;
  task_id?: number;
}

export interface Content {
  id: string;
  created_ts: Instant;
  /** Of all that the post stands for, which may be more than it lists. */
  count: number;
  items: [Item, ...Item[]];
  /** Where to start on them all. */
  url: string;
}

type Found = NotificationRow & { slug: string };

const TEXT_CHARACTERS = 300;
const PROJECT_CHARACTERS = 60;
/** Slack refuses a text of over 3,000 characters, and a thread's id or a slug can be longer than that in a URL. */
const LINK_CHARACTERS = 2000;

const HEADLINES: Record<NotificationKind, (row: Found) => string> = {
  question: ({ agent_name }) => `${agent_name} asks you`,
  review: ({ agent_name, task_id }) => `${agent_name} asks you to review task ${task_id}`,
  deadlock: ({ agent_name }) => `${agent_name} is in a deadlock`,
  task_failed: ({ agent_name, task_id }) => `Task ${task_id} of ${agent_name} has failed`,
  urgent_mail: ({ agent_name }) => `Urgent mail from ${agent_name}`,
};

function viewOf({ message_id, thread_id, task_id }: Found): string {
  if (thread_id !== null) return `threads/${encodeURIComponent(thread_id)}?m=${message_id}`;
  return task_id === null ? 'waits' : `tasks/${task_id}`;
}

function linkTo(inboxUrl: string, slug: string, view: string): string {
  const links = [view, 'needs-you'].map((path) => `${inboxUrl}/p/${encodeURIComponent(slug)}/${path}`);
  return links.find((link) => link.length <= LINK_CHARACTERS) ?? `${inboxUrl}/`;
}

function itemOf(row: Found, inboxUrl: string): Item {
  return {
    kind: row.kind,
    project: row.slug,
    agent_name: row.agent_name,
    title: `${HEADLINES[row.kind](row)} (${shorten(row.slug, PROJECT_CHARACTERS)})`,
    text: shorten(oneLine(row.text), TEXT_CHARACTERS),
    url: linkTo(inboxUrl, row.slug, viewOf(row)),
    created_ts: row.created_ts,
    message_id: row.message_id ?? undefined,
    task_id: row.task_id ?? undefined,
  };
}

/** Nothing, if the post's projects have all been deleted. */
export function contentOf(post: PostRow, [first, ...others]: (Found & { total: number })[]): Content | undefined {
  if (!first) return undefined;
  const { id, created_ts, inbox_url } = post;
  const items: Content['items'] = [itemOf(first, inbox_url), ...others.map((row) => itemOf(row, inbox_url))];
  const url = others.length === 0 ? items[0].url : linkTo(inbox_url, first.slug, 'needs-you');
  return { id, created_ts, count: first.total, items, url };
}

export function testContent(inboxUrl: string): Content {
  const [created_ts, url] = [new Date().toISOString(), `${inboxUrl}/`];
  const words = { title: 'A test from Agent Mail', text: 'You will hear here when an agent needs you.' };
  const item: Item = { kind: 'test', project: '', agent_name: SYSTEM, ...words, url, created_ts };
  return { id: newPostId(), created_ts, count: 1, items: [item], url };
}
