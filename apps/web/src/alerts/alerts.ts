import { type Attention, type InboxMessage, needsPerson, shorten } from '@agent-mail/protocol';
import { navigate } from '../state/navigation.ts';
import { pathTo } from '../state/routes.ts';
import { savedText } from '../state/saved-text.ts';
import { announce } from '../ui/toasts.tsx';
import { someOf } from '../ui/wording.ts';
import { alertsSince } from './setting.tsx';

export interface Alert {
  id: string;
  ts: string;
  title: string;
  body: string;
  path: string;
}

const NEWS: Partial<Record<Attention['kind'], string>> = {
  question: 'asks you',
  hil: 'is waiting for you',
  review: 'has work for you to review',
  deadlock: 'is in a deadlock',
  task_failed: 'has a failed task',
};

const BODY_LENGTH = 200;
/** More than this at once are folded into one. */
const MOST_AT_ONCE = 3;

function pathOf(slug: string, { kind, question_id, thread_id, task_id, agent_name }: Attention): string {
  if (question_id !== undefined) return pathTo(slug, 'threads', thread_id, { m: question_id });
  if (kind === 'deadlock') return pathTo(slug, 'waits');
  return task_id === undefined ? pathTo(slug, 'agents', agent_name) : pathTo(slug, 'tasks', task_id);
}

/** What in a project is worth interrupting the person for. */
export function alertsOf(slug: string, attention: Attention[], unread: InboxMessage[]): Alert[] {
  const items = attention.filter((item) => item.kind in NEWS && needsPerson(item));
  const urgent = unread.filter(({ importance }) => importance === 'urgent');
  return [
    ...items.map((item) => ({
      id: [item.kind, item.agent_name, item.question_id ?? item.task_id, item.since_ts].join(' '),
      ts: item.since_ts,
      title: `${item.agent_name} ${NEWS[item.kind]}`,
      body: item.detail,
      path: pathOf(slug, item),
    })),
    ...urgent.map(({ id, created_ts, from, subject, thread_id }) => ({
      id: `mail ${id}`,
      ts: created_ts,
      title: `Urgent mail from ${from}`,
      body: subject,
      path: pathTo(slug, 'threads', thread_id, { m: id }),
    })),
  ];
}

function show(projectName: string, { title, body, path }: Pick<Alert, 'title' | 'body' | 'path'>): void {
  try {
    const notification = new Notification(`${title} · ${projectName}`, { body: shorten(body, BODY_LENGTH) });
    notification.onclick = () => {
      window.focus();
      navigate(path);
      notification.close();
    };
  } catch {
    // Phones' browsers grant the permission, and then notify only from a service worker.
    alertsSince.set('');
    announce('This browser cannot show notifications.', ['Start the server with --notify-url to be told elsewhere.']);
  }
}

/** Shows those that are new. What was shown is saved, so that no reload or other tab shows it again. */
export function showNew(slug: string, projectName: string, alerts: Alert[]): void {
  const saved = savedText(`alerted:${slug}`);
  const shown = new Set(saved.get().split('\n'));
  const since = Date.parse(alertsSince.get());
  const fresh = alerts.filter(({ id, ts }) => !shown.has(id) && Date.parse(ts) >= since);
  saved.set(alerts.map(({ id }) => id).join('\n'));
  if (fresh.length <= MOST_AT_ONCE) {
    for (const alert of fresh) show(projectName, alert);
    return;
  }
  const body = someOf([...new Set(fresh.map(({ title }) => title))], MOST_AT_ONCE);
  show(projectName, { title: `${fresh.length} things need you`, body, path: pathTo(slug, 'needs-you') });
}
