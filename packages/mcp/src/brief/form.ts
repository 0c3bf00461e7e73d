import { AgentMailError, quote } from '@agent-mail/protocol';

/** Reads the `results` option. */
export function isBriefForm(name: string | undefined): boolean {
  const form = (name || 'full').toLowerCase();
  if (form === 'brief' || form === 'full') return form === 'brief';
  throw new AgentMailError('invalid_input', `${quote(name ?? '')} is no form of results; use brief or full.`);
}
