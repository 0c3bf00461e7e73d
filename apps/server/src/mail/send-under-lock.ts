/** Sends in two round trips: the agents are read once the project's lock is held, and each send is judged alone. */
import type { Message, ValidInput } from '@agent-mail/protocol';
import { Roster } from '../agents/roster.ts';
import type { Session } from '../db/session.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { findFirstCalls, keepResults, type Retry, resultOf } from '../projects/idempotency.ts';
import { address, everyoneIn } from './addressing.ts';
import type { Draft } from './draft.ts';
import { headerOf } from './messages.ts';
import { nextMessageIds, postWithIds } from './post.ts';
import type { Sent } from './send-at-once.ts';

export interface Send {
  input: ValidInput<'send_message'>;
  retry?: Retry;
  resolve(sent: Sent): void;
  reject(error: unknown): void;
}

/** What answers each send, to be run after the commit. */
export type Answers = (() => void)[];

export async function readForSends(session: Session, projectId: number, sends: Send[]) {
  const retries = sends.flatMap(({ retry }) => retry ?? []);
  const names = sends.flatMap(({ input }) => everyoneIn(input.sender_name, input));
  const [roster, ids, firstCalls] = await Promise.all([
    Roster.load(session, projectId, names),
    nextMessageIds(session, sends.length),
    retries.length > 0 ? findFirstCalls(session, projectId, retries) : [],
  ]);
  return { roster, ids, firstCalls };
}

export async function sendUnderLock(
  tx: ProjectWrite,
  sends: Send[],
  { roster, ids, firstCalls }: Awaited<ReturnType<typeof readForSends>>,
  staleSeconds: number,
): Promise<Answers> {
  const answers: Answers = [];
  const accepted: { send: Send; draft: Draft; warnings: string[] }[] = [];
  for (const send of sends) {
    const { input, retry } = send;
    const first = firstCalls.find(({ key }) => key === retry?.key);
    try {
      if (first && retry) {
        const sent = resultOf<Sent>(first, retry);
        answers.push(() => send.resolve(sent));
        continue;
      }
      const { warnings, ...people } = await address(roster, input.sender_name, input, staleSeconds);
      accepted.push({ send, draft: { kind: 'note', ...input, ...people }, warnings });
    } catch (error) {
      answers.push(() => send.reject(error));
    }
  }

  const drafts = accepted.map(({ draft }) => draft);
  const messages = postWithIds(tx, drafts, ids);
  const results = accepted.flatMap(({ send, warnings }, index) => {
    const result = Object.assign(headerOf(messages[index] as Message), { warnings });
    answers.push(() => send.resolve(result));
    return send.retry ? [{ result, ...send.retry }] : [];
  });
  if (results.length > 0) keepResults(tx, results);
  return answers;
}
