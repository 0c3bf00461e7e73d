/** In the brief form, an inbox does not repeat the mail that it has shown before, unless that still asks for something. */
import { type InboxMessage, shorten } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import { type Call, invoke } from '../tool.ts';

const LINES = 3;
const SUBJECT_LENGTH = 80;

/** Each of these asks for certain mail, which then comes whole. With `peek`, it was not the caller who saw it before. */
const ASKING_FOR_WHOLE = ['after_id', 'before_id', 'since_ts', 'unread_only', 'peek'];

/** Without these, the call that `earlier` names would give other mail. */
const FILTERS = ['thread_id', 'topic', 'urgent_only'];

function isSettled({ delivered_ts, read_ts, ack_ts, ack_required, importance, kind }: InboxMessage): boolean {
  const awaitsAck = ack_required && ack_ts === null;
  const isUrgent = importance === 'urgent' && read_ts === null;
  return delivered_ts !== null && kind !== 'shutdown' && !awaitsAck && !isUrgent;
}

/** Receipts do not tell whether a question is open: another may have answered it, and a mere reply acknowledges it. */
async function withoutOpenQuestions(mail: InboxMessage[], { project_key, agent_name }: JsonObject, call: Call) {
  if (!mail.some(({ kind }) => kind === 'question')) return mail;
  const { open_questions } = await invoke('whois', { project_key, agent_name }, call);
  const open = new Set(open_questions.map(({ id }) => id));
  return mail.filter(({ id }) => !open.has(id));
}

/** Takes the settled mail out of a page that is newest first. `earlier` stands in for it. */
export async function setEarlierAside(
  page: { items: InboxMessage[]; has_more: boolean },
  input: JsonObject,
  call: Call,
): Promise<{ items: InboxMessage[]; earlier?: JsonObject }> {
  const { items, has_more } = page;
  const isGiven = (name: string) => input[name] !== undefined && input[name] !== false;
  if (ASKING_FOR_WHOLE.some(isGiven)) return { items };
  const settled = new Set(await withoutOpenQuestions(items.filter(isSettled), input, call));
  const [newest] = settled;
  if (!newest) return { items };
  const lineOf = ({ id, from, subject }: InboxMessage) => `${id} from ${from}: ${shorten(subject, SUBJECT_LENGTH)}`;
  const asking = [`before_id ${newest.id + 1}`, ...FILTERS.filter(isGiven).map((name) => `the same ${name}`)];
  const earlier = {
    count: settled.size,
    latest: [...settled].slice(0, LINES).map(lineOf),
    read_rest: `Shown before. fetch_inbox with ${asking.join(' and ')} gives them${has_more ? ' and older mail' : ''}.`,
  };
  return { items: items.filter((message) => !settled.has(message)), earlier };
}
