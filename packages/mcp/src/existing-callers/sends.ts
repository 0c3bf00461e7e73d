import { argumentsOf, fields, LIMITS, type Output, shorten, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import type { JsonObject } from '../json.ts';
import { type Call, invoke } from '../tool.ts';
import type { OverridesByOperation } from '../tools/operation-tool.ts';

const prefixInput = z.object({ subject_prefix: fields.subject.optional() });

function withDeliveries(sent: Output<'send_message'>, { project_key }: JsonObject): JsonObject {
  const { warnings: _warnings, ...payload } = sent;
  return { ...sent, deliveries: [{ project: project_key, payload }] };
}

async function prefixedSubject(prefix: string, { project_key, message_id }: JsonObject, call: Call): Promise<string> {
  const { subject } = await invoke('read_message', { project_key, message_id }, { ...call, idempotencyKey: undefined });
  if (subject.toLowerCase().startsWith(prefix.toLowerCase())) return subject;
  return shorten(`${prefix} ${subject}`, LIMITS.subjectCharacters);
}

/** A script swallows the refusal of an empty body, and its mail would be lost. */
function withBody(input: JsonObject, { isScript }: Call): JsonObject {
  const isBlank = String(input.body_md ?? '').trim() === '';
  return isScript && isBlank && input.subject !== undefined ? { ...input, body_md: input.subject } : input;
}

export const sendOverrides: OverridesByOperation = {
  send_message: {
    run: async (input, call) => ({
      value: withDeliveries(await invoke('send_message', withBody(input, call), call), input),
    }),
  },

  reply_message: {
    unlisted: argumentsOf({ input: prefixInput }),
    async run({ subject_prefix, ...reply }, call) {
      const input = withBody(reply, call);
      const prefix = validate(prefixInput, { subject_prefix }).subject_prefix?.trim();
      if (prefix) input.subject ??= await prefixedSubject(prefix, input, call);
      const sent = await invoke('reply_message', input, call);
      return { value: { ...withDeliveries(sent, input), reply: { id: sent.id, thread_id: sent.thread_id } } };
    },
  },
};
