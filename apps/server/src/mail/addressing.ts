import { AgentMailError, LIMITS } from '@agent-mail/protocol';
import { livenessOf, type SeenAgent } from '../agents/liveness.ts';
import type { Roster } from '../agents/roster.ts';

export interface Addresses {
  to?: string[];
  cc?: string[];
  bcc?: string[];
}

export interface Addressed {
  from: string;
  to: SeenAgent[];
  cc: SeenAgent[];
  bcc: SeenAgent[];
  warnings: string[];
}

export function namesIn({ to = [], cc = [], bcc = [] }: Addresses): string[] {
  return [...to, ...cc, ...bcc];
}

export function everyoneIn(senderName: string, addresses: Addresses): string[] {
  return [senderName, ...namesIn(addresses)];
}

export function checkRecipientCount(addresses: Addresses): void {
  const count = namesIn(addresses).length;
  if (count <= LIMITS.recipients) return;
  throw new AgentMailError(
    'too_large',
    `${count} recipients are named, and the limit is ${LIMITS.recipients}. Send to "all", or in parts.`,
  );
}

function warningsAbout(recipients: SeenAgent[], sender: string, staleSeconds: number): string[] {
  if (recipients.length === 0)
    return ['The message is stored, but nobody received it: the project has no other agent.'];
  const named = (liveness: string) =>
    recipients
      .filter((agent) => agent.name !== sender && livenessOf(agent, staleSeconds) === liveness)
      .map(({ name }) => name)
      .join(', ');
  const [stale, retired] = [named('stale'), named('retired')];
  return [
    ...(stale ? [`Stale (silent for over ${staleSeconds} s), so may not read this soon: ${stale}.`] : []),
    ...(retired ? [`Retired, so will read this only after registering again: ${retired}.`] : []),
  ];
}

/** Turns names into agents, each once and in its most visible place. Any unknown name refuses the lot. */
export async function address(
  roster: Roster,
  senderName: string,
  addresses: Addresses,
  staleSeconds: number,
): Promise<Addressed> {
  const from = (await roster.require(senderName)).name;
  const everyone = await roster.expand(namesIn(addresses), from);
  const to = new Set(await roster.expand(addresses.to ?? [], from));
  const cc = new Set((await roster.expand(addresses.cc ?? [], from)).filter((agent) => !to.has(agent)));
  const bcc = everyone.filter((agent) => !to.has(agent) && !cc.has(agent));
  return { from, to: [...to], cc: [...cc], bcc, warnings: warningsAbout(everyone, from, staleSeconds) };
}
