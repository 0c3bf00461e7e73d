import { AgentMailError, fields } from '@agent-mail/protocol';

export const offsetField = fields.position.optional().describe('To read on if truncated');

export function textFromOffset(text: string, offset: number): string {
  if (offset <= text.length) return text.slice(offset);
  throw new AgentMailError(
    'invalid_input',
    `offset ${offset} is past the end of the text, which has ${text.length} characters. Use the last next_offset.`,
  );
}
