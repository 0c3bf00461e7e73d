import { findCheckout } from '@agent-mail/checkout';
import { type Client, createClient } from '@agent-mail/client';
import { type ServerAddress, serverAddress } from './server-address.ts';

export interface ConnectOptions {
  /** How long a call is repeated while the server is away. Someone at a prompt wants to hear of it soon. */
  retrySeconds?: number;
}

export function clientFor(address: ServerAddress, { retrySeconds = 1 }: ConnectOptions = {}): Client {
  const options = { ...address, retrySeconds };
  return createClient(options);
}

/** A client for AGENT_MAIL_URL and AGENT_MAIL_TOKEN. */
export async function connect(options?: ConnectOptions): Promise<Client> {
  return clientFor(serverAddress(await findCheckout(process.cwd())), options);
}
