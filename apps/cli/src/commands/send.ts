import type { Importance, MessageHeader } from '@agent-mail/protocol';
import { CommandError } from '../exit-codes.ts';
import { print } from '../output/print.ts';
import { type BodyOptions, bodyOf } from './body.ts';
import { type CommonOptions, openSession } from './session.ts';

interface SendOptions extends CommonOptions, BodyOptions {
  subject?: string;
  cc?: string;
  thread?: string;
  topic?: string;
  importance?: Importance;
  ack?: boolean;
}

function namesIn(list: string): string[] {
  const names = list.split(',').flatMap((name) => name.trim() || []);
  // The server reads an empty list as everyone, so an unset shell variable would broadcast.
  if (names.length === 0) throw new CommandError('No recipient is named. Give an agent\'s name, "all" or "human".');
  return names;
}

function printSent({ id, to, cc, thread_id }: MessageHeader): void {
  print(`Sent message ${id} to ${[...to, ...cc].join(', ') || 'nobody'} in thread ${thread_id}.`);
}

export async function runSend(recipients: string, words: string[], options: SendOptions): Promise<void> {
  const { client, project_key, agent, show } = await openSession(options);
  const { subject, topic, importance } = options;
  const sent = await client.send_message({
    project_key,
    sender_name: agent,
    to: namesIn(recipients),
    cc: options.cc ? namesIn(options.cc) : undefined,
    subject,
    body_md: await bodyOf(words, options),
    thread_id: options.thread,
    topic,
    importance,
    ack_required: options.ack,
  });
  show(sent, printSent);
}

export async function runReply(
  message_id: number,
  words: string[],
  options: CommonOptions & BodyOptions,
): Promise<void> {
  const { client, project_key, agent: sender_name, show } = await openSession(options);
  show(
    await client.reply_message({ project_key, message_id, sender_name, body_md: await bodyOf(words, options) }),
    printSent,
  );
}

export async function runAnswer(
  question_id: number,
  words: string[],
  options: CommonOptions & BodyOptions,
): Promise<void> {
  const { client, project_key, agent: sender_name, show } = await openSession(options);
  show(
    await client.answer_question({ project_key, question_id, sender_name, answer: await bodyOf(words, options) }),
    printSent,
  );
}
