import { AgentMailError, LIMITS, type Message, nameKey, SYSTEM, shorten } from '@agent-mail/protocol';
import { Roster } from '../agents/roster.ts';
import type { Call, Handler } from '../call.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type Addressed, type Addresses, address, checkRecipientCount, everyoneIn, namesIn } from './addressing.ts';
import { headerOf, requireMessage } from './messages.ts';
import { postMessage } from './post.ts';
import { findQuestion } from './questions.ts';
import { acknowledgeIfReceived, selectReceipts } from './receipts.ts';
import { findThread } from './threads.ts';

export async function loadAddressed(
  tx: ProjectWrite,
  call: Call,
  sender: string,
  addresses: Addresses,
): Promise<Addressed> {
  const roster = await Roster.load(tx, tx.projectId, everyoneIn(sender, addresses));
  return address(roster, sender, addresses, call.staleSeconds);
}

async function othersInThread(tx: ProjectWrite, sender: string, threadId: string | undefined): Promise<string[]> {
  const thread = threadId === undefined ? undefined : await findThread(tx, tx.projectId, threadId);
  const others = thread?.participants.filter((name) => nameKey(name) !== nameKey(sender)) ?? [];
  return others.length > 0 ? others : ['all'];
}

export const sendMessage: Handler<'send_message'> = (input, call) => {
  checkRecipientCount(input);
  if (namesIn(input).length > 0) return call.sends.send(call.project.id, input, call.retry);
  return call.write(async (tx) => {
    const addresses = { to: await othersInThread(tx, input.sender_name, input.thread_id) };
    const { warnings, ...people } = await loadAddressed(tx, call, input.sender_name, addresses);
    return { ...headerOf(await postMessage(tx, { ...input, ...people, kind: 'note' })), warnings };
  });
};

async function replyAddresses(
  tx: ProjectWrite,
  original: Message,
  sender: string,
  given: Addresses,
): Promise<Addresses> {
  if (given.to?.length) return given;
  if (nameKey(original.from) === nameKey(sender)) {
    const receipts = (await selectReceipts(tx, [original.id])).get(original.id) ?? [];
    const bcc = receipts.map(({ agent_name }) => agent_name);
    return { to: original.to, cc: [...original.cc, ...(given.cc ?? [])], bcc };
  }
  if (original.from !== SYSTEM) return { ...given, to: [original.from] };
  if (given.cc?.length) return given;
  throw new AgentMailError(
    'invalid_input',
    `Message ${original.id} is from the server, which reads no replies. Name recipients in "to", or use acknowledge_message.`,
  );
}

async function stillOpenWarnings(tx: ProjectWrite, original: Message): Promise<string[]> {
  if (original.kind === 'shutdown') return ['A reply does not answer a shutdown request; acknowledge_shutdown does.'];
  if (original.kind !== 'question' || (await findQuestion(tx, tx.projectId, original.id))?.status !== 'open') return [];
  return [`Question ${original.id} is still open: a reply does not answer it, answer_question does.`];
}

export function replySubject(subject: string): string {
  return /^re:/i.test(subject) ? subject : shorten(`Re: ${subject}`, LIMITS.subjectCharacters);
}

export const replyMessage: Handler<'reply_message'> = (input, call) => {
  checkRecipientCount(input);
  return call.write(async (tx) => {
    const original = await requireMessage(tx, tx.projectId, input.message_id);
    const addresses = await replyAddresses(tx, original, input.sender_name, input);
    const { warnings, ...people } = await loadAddressed(tx, call, input.sender_name, addresses);
    await acknowledgeIfReceived(tx, people.from, original.id);
    const reply = await postMessage(tx, {
      ...input,
      ...people,
      kind: 'note',
      subject: input.subject?.trim() ? input.subject : replySubject(original.subject),
      importance: input.importance ?? original.importance,
      thread_id: original.thread_id,
      topic: original.topic,
      reply_to: original.id,
    });
    return { ...headerOf(reply), warnings: [...warnings, ...(await stillOpenWarnings(tx, original))] };
  });
};
