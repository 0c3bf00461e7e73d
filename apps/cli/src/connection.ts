import { findCheckout } from '@agent-mail/checkout';
import { AgentMailError, type Client, clientOver, createClient } from '@agent-mail/client';
import { type ServerAddress, serverAddress } from './server-address.ts';

export interface ConnectOptions {
  /** How long a call is repeated while the server is away. Someone at a prompt wants to hear of it soon. */
  retrySeconds?: number;
  /** How long a server may stay silent, beyond a call's own wait and its retries. */
  patienceSeconds?: number;
}

export function clientFor(address: ServerAddress, { retrySeconds = 1, patienceSeconds = 30 }: ConnectOptions = {}) {
  const { call } = createClient({ ...address, retrySeconds });
  return clientOver(async (name, input, options = {}) => {
    const waitSeconds = Math.min(Math.max(Number(input.wait_seconds) || 0, 0), 60);
    const seconds = Math.ceil(waitSeconds + retrySeconds + patienceSeconds);
    const signal = options.signal ?? AbortSignal.timeout(seconds * 1000);
    try {
      return await call(name, input, { ...options, signal });
    } catch (error) {
      if (options.signal || !signal.aborted) throw error;
      throw new AgentMailError(
        'unavailable',
        `Agent Mail at ${address.url} gave no answer in ${seconds} seconds. Check the server; a write may still have happened.`,
      );
    }
  });
}

/** A client for AGENT_MAIL_URL and AGENT_MAIL_TOKEN. */
export async function connect(options?: ConnectOptions): Promise<Client> {
  return clientFor(serverAddress(await findCheckout(process.cwd())), options);
}
