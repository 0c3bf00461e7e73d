import { shorten } from '@agent-mail/protocol';
import { isRefusal } from '../exit-codes.ts';
import { briefing } from './briefing.ts';
import { reasonToDeny } from './edit-check.ts';
import type { HookInput, Json } from './hook-input.ts';
import { learnIdentity, readerOf } from './identity.ts';
import { dismissWaiter, staysOpen, waitWhileIdle } from './idle-wait.ts';
import { Memory } from './memory.ts';
import { Mailbox } from './new-mail.ts';
import { sceneOf } from './scene.ts';

/** Hosts divert longer texts to a file, or cut them. */
const MOST_CHARACTERS = 8000;

/** Having no inbox yet is the usual state before an agent registers. */
async function withMailbox(input: HookInput, memory: Memory, use: (mailbox: Mailbox) => Promise<string | undefined>) {
  const reader = readerOf(input, memory);
  if (!reader) return undefined;
  return use(new Mailbox(await sceneOf(input.directory, reader), reader.name, memory)).catch((error) => {
    if (!isRefusal(error) || error.status !== 404) throw error;
    return undefined;
  });
}

const newMail = (input: HookInput, memory: Memory) =>
  withMailbox(input, memory, async (mailbox) => mailbox.announce(await mailbox.unseen()));

function context({ event }: HookInput, text: string | undefined): Json | undefined {
  if (!text) return undefined;
  return { hookSpecificOutput: { hookEventName: event, additionalContext: shorten(text, MOST_CHARACTERS) } };
}

/** What to tell the host, if anything. It never says "allow", which would skip the user's own permission prompt. */
export async function respond(input: HookInput): Promise<Json | undefined> {
  const memory = new Memory(input.sessionId, input.subagentId);
  if (input.event !== 'Stop') dismissWaiter(memory);
  switch (input.event) {
    case 'PreToolUse': {
      const reason = await reasonToDeny(input, memory);
      if (!reason) return undefined;
      const denial = { permissionDecision: 'deny', permissionDecisionReason: shorten(reason, MOST_CHARACTERS) };
      return { hookSpecificOutput: { hookEventName: input.event, ...denial } };
    }
    case 'PostToolUse':
      learnIdentity(input, memory);
      return context(input, await newMail(input, memory));
    case 'PostToolBatch':
    case 'UserPromptSubmit':
      return context(input, await newMail(input, memory));
    case 'Stop':
    case 'SubagentStop': {
      const reason = await newMail(input, memory);
      return reason ? { decision: 'block', reason } : undefined;
    }
    case 'SessionStart': {
      memory.forgetOldSessions();
      const reader = readerOf(input, memory);
      return context(input, await briefing(await sceneOf(input.directory, reader), reader?.name));
    }
    default:
      return undefined;
  }
}

/** The mail with which to wake an agent that has stopped. */
export async function mailForIdleAgent(input: HookInput): Promise<string | undefined> {
  if (!staysOpen()) return undefined;
  const memory = new Memory(input.sessionId, input.subagentId);
  return withMailbox(input, memory, (mailbox) => waitWhileIdle(mailbox, memory));
}
